// Reads the state of a coroutine, which another thread may be resuming or
// destroying.
#pragma once

#include "system.h"

// Memory is copied through a pipe, because the kernel then reports a bad
// address as an error. `process_vm_readv` would do that too, but sandboxes and
// emulators lack it.
struct reader {
  int ends[2];
  bool is_open, has_failed;
};

static bool read_memory(struct reader *reader, word address, void *to,
                        size_t size) {
  enum { NONBLOCKING_CLOSED_ON_EXEC = 0x80800 };
  if (!reader->is_open && !reader->has_failed) {
    reader->is_open = system_call(PIPE2, (word)reader->ends,
                                  NONBLOCKING_CLOSED_ON_EXEC, 0, 0, 0) == 0;
    reader->has_failed = !reader->is_open;
  }
  if (reader->has_failed)
    return false;
  long written = system_call(WRITE, reader->ends[1], address, size, 0, 0);
  return written > 0 && system_call(READ, reader->ends[0], (word)to, written, 0,
                                    0) == (long)size;
}

static void close_reader(struct reader *reader) {
  for (int end = 0; reader->is_open && end < 2; end++)
    system_call(CLOSE, reader->ends[end], 0, 0, 0, 0);
}

// A signal's stack is small, so only the start of a larger object is looked at.
enum { MOST_WORDS = 64, PAGE = 4096 };

struct words {
  size_t count;
  word at[MOST_WORDS];
};

// Ends early where the memory does.
static void read_words(struct reader *reader, word address, size_t count,
                       struct words *words) {
  size_t in_page = (PAGE - address % PAGE) / sizeof(word);
  count = count < MOST_WORDS ? count : MOST_WORDS;
  if (!count || address < PAGE || address % sizeof(word))
    words->count = 0;
  else if (read_memory(reader, address, words->at, count * sizeof(word)))
    words->count = count;
  else if (in_page < count &&
           read_memory(reader, address, words->at, in_page * sizeof(word)))
    words->count = in_page;
  else
    words->count = 0;
}

struct span {
  word start, size;
};

static bool is_within(word address, struct span span) {
  return address - span.start < span.size;
}

static bool is_same(struct span one, struct span other) {
  return one.start == other.start && one.size == other.size;
}

struct coroutine {
  word frame;
  // From the frame's start to the end of its promise.
  struct span head;
  struct record record;
};

// The distance to the record of the frame that starts there, or 0.
static word record_offset(word address) {
  uint16_t *entry = address % sizeof(word) ? NULL : find_entry(address);
  return entry ? ACQUIRE(*entry) * sizeof(word) : 0;
}

static bool read_coroutine(struct reader *reader, word frame,
                           struct coroutine *coroutine) {
  word offset = record_offset(frame);
  struct record *record = &coroutine->record;
  if (!offset || !read_memory(reader, frame + offset, record, sizeof *record))
    return false;
  coroutine->frame = frame;
  coroutine->head =
      (struct span){frame, offset - record->parameter_words * sizeof(word)};
  // An arena may have been given other contents without its coroutines being
  // destroyed.
  return record->entry == find_entry(frame) && record_offset(frame) == offset &&
         coroutine->head.size <= offset;
}

static bool is_at(const struct coroutine *coroutine, enum suspend_kind kind) {
  return coroutine->record.site && coroutine->record.awaiter % IS_NAMED == kind;
}

static struct span extent_of(const struct coroutine *coroutine) {
  return (struct span){coroutine->frame, coroutine->record.frame_size};
}

// It follows the pointers to the functions that resume and destroy the
// coroutine.
static struct span promise_of(const struct coroutine *coroutine) {
  return (struct span){coroutine->frame + 2 * sizeof(word),
                       coroutine->head.size - 2 * sizeof(word)};
}

static struct span parameters_of(const struct coroutine *coroutine) {
  return (struct span){coroutine->frame + coroutine->head.size,
                       coroutine->record.parameter_words * sizeof(word)};
}

// Empty unless the coroutine is suspended.
static struct span awaiter_of(const struct coroutine *coroutine) {
  intptr_t packed = coroutine->record.site
                        ? (intptr_t)coroutine->record.awaiter >> KIND_BITS
                        : 0;
  return (struct span){coroutine->frame + (packed >> AWAITER_SIZE_BITS),
                       (word)packed % (1 << AWAITER_SIZE_BITS) * sizeof(word)};
}

static void read_span(struct reader *reader, struct span span,
                      struct words *words) {
  read_words(reader, span.start, span.size / sizeof(word), words);
}

// Of a large promise, the two ends. What lies between is most likely the
// result.
static void read_promise(struct reader *reader,
                         const struct coroutine *coroutine,
                         struct words *words) {
  struct span promise = promise_of(coroutine);
  read_span(reader, promise, words);
  word half = sizeof words->at / 2;
  if (words->count == MOST_WORDS)
    read_memory(reader, promise.start + promise.size - half,
                words->at + MOST_WORDS / 2, half);
}
