// The functions of <wasmlower/async_trace.h>, apart from the one for throws.

#include <wasmlower/async_trace.h>

#include "awaiters.h"
#include "unwinder.h"

// A function that is inlined would leave the count of its own frames wrong.
#define PUBLIC [[gnu::noinline]]

#if defined(__x86_64__)
// A function that makes no call may keep its variables below the stack pointer.
enum { RED_ZONE = 128, REGISTERS = 16, STACK_POINTER = 7 };
#else
enum { RED_ZONE = 0, REGISTERS = 32, STACK_POINTER = 31 };
#endif

// AddressSanitizer moves a variable whose address is taken to a stack of its
// own.
[[gnu::weak, gnu::visibility("default")]] void *
__asan_get_current_fake_stack(void);
[[gnu::weak, gnu::visibility("default")]] void *
__asan_addr_is_in_fake_stack(void *stack, void *address, word *start,
                             word *end);

struct trace {
  struct reader reader;
  void **addresses;
  size_t count, capacity;
};

static void add(struct trace *trace, word address) {
  if (trace->count < trace->capacity)
    trace->addresses[trace->count++] = (void *)address;
}

// A walk up the stack. The unwinder tells where a frame ends only when it
// reaches the next.
struct walk {
  struct trace trace;
  size_t depth;
  // Where the last frame starts, and where the stack ends, if that has been
  // needed.
  word start, stack_end;
  // How many frames ago a signal arrived.
  size_t since_signal;
  // Whether the last frame has not yet said which coroutine it resumes, or no
  // longer does.
  bool is_between;
  word readable_page;
  struct wild_call wild_call;
};

static _Unwind_Reason_Code note_stack_end(struct _Unwind_Context *context,
                                          void *data) {
  struct walk *walk = data;
  word previous = walk->stack_end;
  walk->stack_end = _Unwind_GetCFA(context);
  bool is_last = (walk->stack_end == previous && !_Unwind_GetIP(context)) ||
                 misleads_if_interrupted(context);
  return is_last ? _URC_END_OF_STACK : _URC_NO_REASON;
}

// Some processors ignore the top byte of an address, and a sanitizer uses it.
static word untagged(word address) { return address << 8 >> 8; }

// A library may resume a child from `await_suspend`. The walk then meets the
// awaiter by itself.
static bool is_further_up(struct walk *walk,
                          const struct coroutine *coroutine) {
  word slot = untagged((word)coroutine->record.slot), start, end;
  struct slot copy;
  if (!read_memory(&walk->trace.reader, slot, &copy, sizeof copy) ||
      copy.contents != coroutine->frame + MARK)
    return false;
  if (__asan_addr_is_in_fake_stack &&
      __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(),
                                   (void *)slot, &start, &end))
    return true;
  if (!walk->stack_end)
    _Unwind_Backtrace(note_stack_end, walk);
  return walk->start <= slot && slot < walk->stack_end;
}

// `walk` is null if the first coroutine is suspended.
static void add_awaiters(struct trace *trace, const struct coroutine *first,
                         struct walk *walk) {
  struct coroutine child = *first, parent;
  for (; trace->count < trace->capacity; child = parent) {
    enum link link = find_parent(&trace->reader, &child, &parent);
    if (link == DOUBTFUL)
      add(trace, (word)WASMLOWER_ASYNC_CUT_SHORT);
    if (link != LINKED || parent.frame == first->frame ||
        (walk && is_further_up(walk, &parent)))
      return;
    add(trace, parent.record.site);
  }
}

// Returns whether it is the slot of a running coroutine.
static bool visit_slot(struct walk *walk, word address) {
  struct coroutine running;
  word frame = ((struct slot *)address)->contents - MARK;
  bool is_slot = frame % sizeof(word) == 0 &&
                 read_coroutine(&walk->trace.reader, frame, &running) &&
                 untagged((word)running.record.slot) == address;
  if (is_slot)
    add_awaiters(&walk->trace, &running, walk);
  return is_slot;
}

// No other thread takes this one's stack away, so each page needs to be tried
// only once.
static bool is_readable(struct walk *walk, word address) {
  word contents;
  if (address / PAGE != walk->readable_page &&
      !read_memory(&walk->trace.reader, address, &contents, sizeof contents))
    return false;
  walk->readable_page = address / PAGE;
  return true;
}

// Returns whether a coroutine runs in this stack frame.
static bool visit_frame(struct walk *walk, word start, word end) {
  void *fake_stack =
      __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : NULL;
  word last_fake = 0, fake, fake_end;
  bool has_coroutine = false;
  // A frame that has overflowed the stack starts in memory that cannot be read,
  // so this goes down.
  for (word at = (end & -sizeof(word)) - sizeof(word);
       at >= start && is_readable(walk, at); at -= sizeof(word)) {
    // A slot takes two words.
    has_coroutine |= at + 2 * sizeof(word) <= end && visit_slot(walk, at);
    if (!fake_stack || has_coroutine)
      continue;
    // This is the address of the sanitizer's own frame, which lay just below
    // this one.
    word real = (word)__asan_addr_is_in_fake_stack(fake_stack, *(void **)at,
                                                   &fake, &fake_end);
    if (real && real <= start && start - real < PAGE && fake != last_fake)
      for (last_fake = fake; fake + sizeof(word) < fake_end;
           fake += sizeof(word))
        has_coroutine |= visit_slot(walk, fake);
  }
  return has_coroutine;
}

// After a signal all registers are known, and one of them holds the frame that
// is being resumed.
static bool is_resume_function(struct walk *walk,
                               struct _Unwind_Context *context) {
  for (int number = 0; number < REGISTERS; number++) {
    word frame = number == STACK_POINTER ? 0 : _Unwind_GetGR(context, number),
         resume;
    if (record_offset(frame) &&
        read_memory(&walk->trace.reader, frame, &resume, sizeof resume) &&
        resume == _Unwind_GetRegionStart(context))
      return true;
  }
  return false;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data) {
  struct walk *walk = data;
  struct trace *trace = &walk->trace;
  int is_interrupted;
  word address = _Unwind_GetIPInfo(context, &is_interrupted),
       start = _Unwind_GetCFA(context);
  // The first frame is our own. The one before an interrupted frame is the
  // kernel's.
  if (walk->depth > 1 && !is_interrupted &&
      !visit_frame(walk, walk->start, start) && walk->is_between)
    add(trace, (word)WASMLOWER_ASYNC_CUT_SHORT);
  bool made_wild_call =
      walk->wild_call.saved && address == walk->wild_call.saved[SAVED_PC];
  if (walk->depth++ > 0 && address)
    add(trace, address + made_wild_call);
  walk->start = is_interrupted ? start - RED_ZONE : start;
  walk->since_signal = is_interrupted ? 0 : walk->since_signal + 1;
  walk->is_between = is_interrupted && is_resume_function(walk, context);
  bool is_lost = walk->since_signal < 3 && misleads_if_interrupted(context);
  if (!walk->wild_call.saved &&
      undo_wild_call(&trace->reader, context, &walk->wild_call)) {
    add(trace, walk->wild_call.target);
    is_lost |= !has_caller(&walk->wild_call);
  }
  if (is_lost) {
    add(trace, (word)WASMLOWER_ASYNC_CUT_SHORT);
    return _URC_END_OF_STACK;
  }
  return trace->count < trace->capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
}

PUBLIC size_t wasmlower_async_backtrace(void **addresses, size_t capacity) {
  struct walk walk = {{.addresses = addresses, .capacity = capacity},
                      .since_signal = 3};
  walk.readable_page = -1;
  _Unwind_Backtrace(visit, &walk);
  restore(&walk.wild_call);
  if (walk.trace.reader.has_failed)
    add(&walk.trace, (word)WASMLOWER_ASYNC_CUT_SHORT);
  close_reader(&walk.trace.reader);
  return walk.trace.count;
}

PUBLIC size_t wasmlower_async_backtrace_of(const void *frame, void **addresses,
                                           size_t capacity) {
  struct trace trace = {.addresses = addresses, .capacity = capacity};
  struct coroutine coroutine;
  if (read_coroutine(&trace.reader, (word)frame, &coroutine) &&
      coroutine.record.site) {
    add(&trace, coroutine.record.site);
    add_awaiters(&trace, &coroutine, NULL);
  }
  if (trace.reader.has_failed)
    add(&trace, (word)WASMLOWER_ASYNC_CUT_SHORT);
  close_reader(&trace.reader);
  return trace.count;
}

PUBLIC void *wasmlower_async_awaiter(const void *frame) {
  struct reader reader = {};
  struct coroutine child, parent;
  bool is_linked = read_coroutine(&reader, (word)frame, &child) &&
                   confirmed_parent(&reader, &child, &parent) == LINKED;
  close_reader(&reader);
  return is_linked ? (void *)parent.frame : NULL;
}

PUBLIC size_t wasmlower_async_suspended(void **frames, size_t capacity) {
  struct reader reader = {};
  struct map *map = ACQUIRE(the_map);
  size_t count = 0;
  for (size_t bucket = 0; map && bucket < BUCKETS; bucket++)
    for (struct leaf *leaf = ACQUIRE(map->buckets[bucket]); leaf;
         leaf = leaf->next)
      for (size_t index = 0; index < ENTRIES; index++) {
        word frame = (leaf->region << REGION_SHIFT) + index * sizeof(word);
        struct coroutine coroutine;
        if (!__atomic_load_n(&leaf->entries[index], __ATOMIC_RELAXED) ||
            !read_coroutine(&reader, frame, &coroutine) ||
            !coroutine.record.site)
          continue;
        if (count < capacity)
          frames[count] = (void *)frame;
        count++;
      }
  close_reader(&reader);
  return reader.has_failed ? SIZE_MAX : count;
}

// The text makes it unlike any other function, with which the linker could
// merge it.
PUBLIC void wasmlower_async_chain_cut_short(void) {
  __asm__ volatile("nop\nnop" ::"r"("cut short"));
}

// Does what would take a lock, or bind a symbol, in the first signal handler.
[[gnu::constructor]] void __wasmlower_async_v1_prepare(void) {
  void *addresses[2];
  if (!ACQUIRE(the_map))
    join_map();
  wasmlower_async_backtrace(addresses, 2);
}
