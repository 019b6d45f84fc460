// Finds the coroutine that awaits another, by the rules of the debugger's
// awaiters.py.
//
// C++ has no such notion. A library keeps a handle somewhere, and a scheduler's
// queue looks much the same. So a link needs evidence from both ends: the
// child's promise must lead to a suspended coroutine, and the awaiter at which
// that one is suspended must lead back.
#pragma once

#include <unwind.h>

#include "coroutine.h"
#include "loader.h"

enum {
  // Some libraries keep flags in the low bits of a handle.
  FLAGS = 3,
  // How many words are read of a task object, and of the state that two
  // coroutines share.
  TASK_WORDS = 4,
  STATE_WORDS = 16,
  // How far before an object the start of the frame around it is looked for, in
  // bytes.
  FARTHEST_START = 1 << 14,
  LONGEST_CHAIN = 1 << 16,
};

enum link { NO_LINK, DOUBTFUL, LINKED };

struct search {
  struct reader *reader;
  const struct coroutine *child;
  struct words promise, parameters, own_awaiter;
  // The candidate.
  struct coroutine *parent;
  // The frame of the last that has raised a doubt.
  word doubted;
};

static bool points_into(const struct words *words, struct span span) {
  for (size_t i = 0; i < words->count; i++)
    if (is_within(words->at[i] & ~(word)FLAGS, span))
      return true;
  return false;
}

static bool has(const struct words *words, word pointer) {
  return points_into(words, (struct span){pointer, 1});
}

// An object's size is unknown, but it ends before the next frame.
static void read_object(struct reader *reader, word address, size_t most,
                        struct words *words) {
  size_t count = 0;
  while (count < most && !record_offset(address + count * sizeof(word)))
    count++;
  read_words(reader, address, count, words);
}

// The innermost frame around an address. One that has been elided lies within
// its caller's.
static bool read_owner(struct reader *reader, word address, word farthest,
                       struct coroutine *owner) {
  word start = address & -sizeof(word),
       last = address > farthest ? address - farthest : 0;
  while (start > last) {
    word region = start >> REGION_SHIFT << REGION_SHIFT,
         end = region > last ? region : last;
    uint16_t *entry = find_entry(start);
    for (; entry && start >= end && start; start -= sizeof(word), entry--)
      if (__atomic_load_n(entry, __ATOMIC_RELAXED) &&
          read_coroutine(reader, start, owner) &&
          is_within(address, extent_of(owner)))
        return true;
    start = end ? end - sizeof(word) : 0;
  }
  return false;
}

// The coroutine whose handle or promise this is.
static bool read_head(struct reader *reader, word pointer,
                      struct coroutine *owner) {
  return read_owner(reader, pointer, MOST_WORDS * sizeof(word), owner) &&
         is_within(pointer, owner->head);
}

static enum link doubt(struct search *search) {
  search->doubted = search->parent->frame;
  return DOUBTFUL;
}

static bool may_await(const struct search *search) {
  const struct coroutine *parent = search->parent;
  return parent->frame != search->child->frame && parent->record.site &&
         !is_at(parent, INITIAL);
}

static bool consider(struct search *search, word pointer) {
  return read_head(search->reader, pointer, search->parent) &&
         may_await(search);
}

// Whether the candidate's awaiter holds the child, or points to a task that
// does.
static bool leads_back(struct search *search, bool through_task) {
  const struct coroutine *parent = search->parent, *child = search->child;
  struct words awaiter, task;
  read_span(search->reader, awaiter_of(parent), &awaiter);
  if (points_into(&awaiter, child->head))
    return true;
  // At a yield, only a generator that delegates to the child awaits it.
  for (size_t i = 0; through_task && is_at(parent, AWAIT) && i < awaiter.count;
       i++) {
    word pointer = awaiter.at[i];
    // What both point to is a queue or a scheduler, and no task.
    if (has(&search->promise, pointer) || has(&search->own_awaiter, pointer) ||
        is_within(pointer, parent->head))
      continue;
    // A generator's former consumer still holds it, perhaps next to what it now
    // waits for.
    bool is_local =
        is_within(pointer, extent_of(parent)) && !is_at(child, YIELD);
    read_object(search->reader, pointer, is_local ? TASK_WORDS : 1, &task);
    if (points_into(&task, child->head))
      return true;
  }
  return false;
}

static enum link by_handle(struct search *search, word pointer,
                           bool through_task) {
  if (!consider(search, pointer) || !leads_back(search, through_task))
    return NO_LINK;
  // Where each awaiter holds the other coroutine, nothing says which of them
  // waits.
  if (points_into(&search->own_awaiter, search->parent->head))
    return is_at(search->child, AWAIT) ? doubt(search) : NO_LINK;
  return LINKED;
}

// The child reports to a part of an awaiter, as those of a `when_all` do to its
// counter.
static enum link by_part_of_awaiter(struct search *search, word pointer) {
  struct coroutine *parent = search->parent;
  if (is_at(search->child, YIELD) ||
      !read_owner(search->reader, pointer, FARTHEST_START, parent) ||
      !may_await(search) || !is_within(pointer, awaiter_of(parent)) ||
      is_same(awaiter_of(search->child), awaiter_of(parent)))
    return NO_LINK;
  struct words awaiter, part;
  read_span(search->reader, awaiter_of(parent), &awaiter);
  read_object(search->reader, pointer, STATE_WORDS, &part);
  if (points_into(&awaiter, search->child->head))
    return LINKED;
  if (!points_into(&awaiter, parent->head) && !has(&part, parent->frame) &&
      !points_into(&search->parameters, parent->head) &&
      !points_into(&search->promise, parent->head))
    return NO_LINK;
  // Anyone may have been given an event that has a name, but a temporary was
  // made for this wait.
  return parent->record.awaiter & IS_NAMED ? doubt(search) : LINKED;
}

static bool waits_on(struct search *search, word state) {
  struct span near = {state - (TASK_WORDS - 1) * sizeof(word),
                      TASK_WORDS * sizeof(word)};
  struct words awaiter;
  read_span(search->reader, awaiter_of(search->parent), &awaiter);
  if (points_into(&awaiter, near) ||
      is_within(awaiter_of(search->parent).start, near))
    return true;
  // An awaiter may only wrap a reference to another.
  word wrapped;
  return awaiter.count &&
         read_memory(search->reader, awaiter.at[0], &wrapped, sizeof wrapped) &&
         wrapped == state;
}

// An object that the candidate's promise points to as well is a scheduler.
static bool is_common(struct search *search, word object) {
  struct words promise;
  read_promise(search->reader, search->parent, &promise);
  return has(&promise, object);
}

// The handle is in another object: a list of awaiters, or the state that a
// future shares. What a parameter points to may as well be a channel or a
// mutex, so that only raises a doubt.
static enum link by_object(struct search *search, word state,
                           bool is_parameter) {
  const struct coroutine *child = search->child;
  // The fields of another promise are that coroutine's own business.
  if (read_head(search->reader, state, search->parent))
    return NO_LINK;
  enum link link = NO_LINK;
  struct words object;
  read_object(search->reader, state, STATE_WORDS, &object);
  for (size_t i = 0; i < object.count; i++) {
    word handle = object.at[i] & ~(word)FLAGS;
    if (!record_offset(handle) || !consider(search, handle) ||
        !is_at(search->parent, AWAIT) || is_common(search, state))
      continue;
    if (!points_into(&search->own_awaiter, search->parent->head) &&
        leads_back(search, true))
      return LINKED;
    if (is_at(child, YIELD) || has(&search->own_awaiter, state) ||
        awaiter_of(child).start == state || !waits_on(search, state))
      continue;
    if (!is_parameter && (is_within(state, extent_of(search->parent)) ||
                          points_into(&object, promise_of(child))))
      return LINKED;
    link = doubt(search);
  }
  return link;
}

static enum link stronger(enum link one, enum link other) {
  return one > other ? one : other;
}

// Tries the kinds of evidence from the strongest.
static enum link search_for_parent(struct search *search) {
  const struct coroutine *child = search->child;
  const struct words *promise = &search->promise,
                     *parameters = &search->parameters;
  read_promise(search->reader, child, &search->promise);
  read_span(search->reader, awaiter_of(child), &search->own_awaiter);
  read_span(search->reader, parameters_of(child), &search->parameters);

  enum link link = NO_LINK;
  for (int through_task = 0; through_task < 2; through_task++)
    for (size_t i = 0; i < promise->count && link != LINKED; i++)
      link = stronger(
          link, by_handle(search, promise->at[i] & ~(word)FLAGS, through_task));
  for (size_t i = 0; i < promise->count && link != LINKED; i++)
    link =
        stronger(link, by_object(search, promise->at[i] & ~(word)FLAGS, false));
  for (size_t i = 0; i < parameters->count && link != LINKED; i++)
    link = stronger(link, by_object(search, parameters->at[i], true));
  for (size_t i = 0; i < promise->count && link != LINKED; i++)
    link = stronger(link,
                    by_part_of_awaiter(search, promise->at[i] & ~(word)FLAGS));
  for (size_t i = 0; i < parameters->count && link != LINKED; i++)
    link = stronger(link, by_part_of_awaiter(search, parameters->at[i]));
  return link;
}

// Sets `*parent` if the result is LINKED, and otherwise its frame to the one in
// doubt, or to 0.
static enum link confirmed_parent(struct reader *reader,
                                  const struct coroutine *child,
                                  struct coroutine *parent) {
  struct search search;
  search.reader = reader, search.child = child, search.parent = parent,
  search.doubted = 0;
  enum link link = search_for_parent(&search);
  // Another thread may have resumed or destroyed it since we first read it.
  struct coroutine now;
  if (link == LINKED && read_coroutine(reader, parent->frame, &now) &&
      now.record.site == parent->record.site)
    return LINKED;
  parent->frame = link == DOUBTFUL ? search.doubted : 0;
  return link == NO_LINK ? NO_LINK : DOUBTFUL;
}

static bool descends_from(struct reader *reader, struct coroutine other,
                          word ancestor) {
  struct coroutine parent;
  for (int step = 0; step < LONGEST_CHAIN &&
                     confirmed_parent(reader, &other, &parent) == LINKED;
       step++, other = parent)
    if (parent.frame == ancestor)
      return true;
  return false;
}

static bool is_function(word address) {
  return address &&
         (word)_Unwind_FindEnclosingFunction((void *)(address + 1)) == address;
}

// It starts with two functions, and is neither `std::noop_coroutine` nor a
// constant table of them.
static bool seems_untraced_frame(struct reader *reader, word address) {
  struct words words;
  read_words(reader, address, 2, &words);
  return words.count == 2 && words.at[0] != words.at[1] &&
         !record_offset(address) && is_function(words.at[0]) &&
         is_function(words.at[1]) && !file_around((void *)address);
}

// Whether the promise or a parameter holds a coroutine that may well be its
// continuation.
static bool holds_stranger(struct reader *reader,
                           const struct coroutine *child) {
  struct coroutine other;
  struct words promise;
  read_words(reader, promise_of(child).start,
             (promise_of(child).size + parameters_of(child).size) /
                 sizeof(word),
             &promise);
  for (size_t i = 0; i < promise.count; i++) {
    word pointer = promise.at[i] & ~(word)FLAGS;
    if (!read_owner(reader, pointer, MOST_WORDS * sizeof(word), &other)) {
      if (seems_untraced_frame(reader, pointer))
        return true;
    } else if (is_within(pointer, other.head) && other.frame != child->frame &&
               is_at(&other, AWAIT) &&
               !descends_from(reader, other, child->frame)) {
      return true;
    }
  }
  return false;
}

// Sets `*parent` if the result is LINKED.
static enum link find_parent(struct reader *reader,
                             const struct coroutine *child,
                             struct coroutine *parent) {
  enum link link = confirmed_parent(reader, child, parent);
  if (link == DOUBTFUL && read_coroutine(reader, parent->frame, parent) &&
      descends_from(reader, *parent, child->frame))
    link = NO_LINK;
  // A generator at a yield has handed its value over, and its last consumer has
  // moved on.
  if (link != NO_LINK || is_at(child, YIELD))
    return link;
  bool is_searched = promise_of(child).size <= MOST_WORDS * sizeof(word);
  return !is_searched || holds_stranger(reader, child) ? DOUBTFUL : NO_LINK;
}
