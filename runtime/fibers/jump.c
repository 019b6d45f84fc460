// Makes fibers, and lets a longjmp go from one to another.
#include "switch.h"

extern PER_THREAD int ABI(jump_serial), ABI(jump_label), ABI(jump_value);

enum { PAGE = 65536 };

// The records of the latest fibers, each at the remainder of its number.
enum { REMEMBERED = 16 };
static const Fiber *latest[REMEMBERED];

static bool contains(const Fiber *fiber, const char *address) {
  return fiber->bottom <= address && address < (const char *)fiber;
}

Fiber *FIBERS(create_on)(void *stack, size_t stack_size, size_t size,
                         void (*start)(Fiber *)) {
  Fiber *const fiber = FIBERS(create)(stack, (char *)stack + stack_size, size);
  latest[FIBERS(made)++ % REMEMBERED] = fiber;
  fiber->start = start;
  return fiber;
}

void FIBERS(refuse)(const Fiber *target) {
  if (!target || target->seal != seal_of(target) || target->state == FINISHED)
    FIBERS(fail)("cannot switch to a fiber that has finished, or whose stack "
                 "has been freed");
  FIBERS(fail)(target->state == WAITS_FOR_HOST
                   ? "cannot switch to a fiber that waits for the host"
                   : "a switch cannot pass through the host, which the other "
                     "fiber is calling, nor go to a fiber that another thread "
                     "is running");
}

// An abandoned fiber leaves its record in memory that may now be another's
// stack. But it has not run since the setjmps of that one began.
static bool ran_since(const Fiber *fiber, unsigned serial) {
  const unsigned last = fiber->last_serial;
  return fiber->state == RUNNING ||
         serial - last - 1 >= ABI(last_serial) - last;
}

static bool owns(const Fiber *record, const jmp_buf target) {
  return contains(record, target->__frame) &&
         ran_since(record, target->__serial);
}

static Fiber *place_after(const Fiber *record) {
  return (Fiber *)((const char *)record + _Alignof(Fiber));
}

// Nobody says when a fiber is abandoned, so there is no list of them. Instead
// this looks for the record at the top of the stack that the frame is on.
Fiber *FIBERS(owner_of)(const jmp_buf target) {
  const uintptr_t last = __builtin_wasm_memory_size(0) * PAGE - sizeof(Fiber);
  Fiber *fiber = __builtin_align_up(target->__frame, _Alignof(Fiber));
  for (; target->__frame && (uintptr_t)fiber <= last;
       fiber = place_after(fiber))
    if (fiber->seal == seal_of(fiber) && owns(fiber, target))
      return fiber;
  return NULL;
}

// Any fiber may have made another on an array in a frame of the running one.
static void notice_new_fibers(Fiber *here) {
  bool may_have_lent = FIBERS(made) - here->fibers_seen > REMEMBERED;
  for (unsigned at = here->fibers_seen; at != FIBERS(made) && !may_have_lent;)
    may_have_lent = contains(here, (const char *)latest[at++ % REMEMBERED]);
  here->fibers_seen = FIBERS(made);
  for (int at = 0; may_have_lent && at < UNLENT_PARTS; at++)
    here->unlent[at] = (struct Bounds){};
}

// As `owner_of`, for a frame within the running fiber's stack. It remembers the
// latest parts that it has found not to be lent, and does not search those.
static Fiber *owner_within(Fiber *here, const jmp_buf target) {
  notice_new_fibers(here);
  char *const frame = target->__frame;
  struct Bounds above = {(char *)here, (char *)here};
  int replaced = UNLENT_PARTS - 1, nearest = -1;
  for (int at = 0; at < UNLENT_PARTS; at++) {
    const struct Bounds part = here->unlent[at];
    if (part.low <= frame && frame < part.high)
      return here;
    if (frame < part.low && part.low < above.low)
      above = part, nearest = at;
  }
  char *high = above.high;
  for (Fiber *record = __builtin_align_up((Fiber *)frame, _Alignof(Fiber));
       (char *)record < above.low; record = place_after(record)) {
    if (record->seal != seal_of(record))
      continue;
    if (owns(record, target))
      return record;
    if (frame < record->bottom && record->bottom < high)
      high = record->bottom;
  }
  // The new part may take in the one above it.
  if (nearest >= 0 && high == above.high)
    replaced = nearest;
  for (; replaced > 0; replaced--)
    here->unlent[replaced] = here->unlent[replaced - 1];
  here->unlent[0] = (struct Bounds){frame, high};
  return here;
}

// Returns the value for `unwinding`.
static uintptr_t begin_jump(const jmp_buf target, int value) {
  ABI(jump_serial) = target->__serial;
  ABI(jump_label) = target->__label;
  ABI(jump_value) = value ? value : 1;
  return (uintptr_t)target->__frame | LONGJMP_TAG;
}

// Null if the jump is for the running fiber. So is one that has no owner, which
// stops the program once it has found no setjmp.
static Fiber *other_owner_of(const jmp_buf target) {
  Fiber *const here = FIBERS(current);
  if (!here)
    return NULL;
  Fiber *const owner = contains(here, target->__frame)
                           ? owner_within(here, target)
                           : FIBERS(owner_of)(target);
  return owner == here ? NULL : owner;
}

// The linker has the portable runtime's longjmp call one of these two.

FOR_LINKER void FIBERS(longjmp_within_fiber)(jmp_buf target, int value) {
  if (other_owner_of(target))
    FIBERS(fail)("a longjmp goes to another fiber, which "
                 "WASMLOWER_LONGJMPS_STAY_IN_FIBER rules out; remove that");
  ABI(unwind)(begin_jump(target, value));
}

FOR_LINKER void wasmlower_longjmp_to_any_fiber(jmp_buf target, int value) {
  const uintptr_t unwinding = begin_jump(target, value);
  Fiber *const owner = other_owner_of(target);
  if (!owner)
    return ABI(unwind)(unwinding);

  current_fiber();
  check_can_resume(owner);
  if (!(owner->handlers & HAS_SETJMP_OR_LIST))
    FIBERS(fail)("longjmp found no running function that set its jmp_buf");
  FIBERS(next_unwinding) = unwinding;
  suspend_for(owner, NULL);
}
