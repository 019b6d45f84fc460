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

// Nobody says when a fiber is abandoned, so there is no list of them. Instead
// this looks for the record at the top of the stack that the frame is on.
Fiber *FIBERS(owner_of)(const jmp_buf target) {
  const uintptr_t last = __builtin_wasm_memory_size(0) * PAGE - sizeof(Fiber);
  Fiber *fiber = __builtin_align_up(target->__frame, _Alignof(Fiber));
  for (; target->__frame && (uintptr_t)fiber <= last;
       fiber = (Fiber *)((char *)fiber + _Alignof(Fiber)))
    if (fiber->seal == seal_of(fiber) && contains(fiber, target->__frame) &&
        ran_since(fiber, target->__serial))
      return fiber;
  return NULL;
}

// Any fiber may have made another on an array in a frame of the running one. If
// many have been made since that last looked, it searches its frames instead.
static bool holds_stacks(Fiber *here) {
  if (FIBERS(made) - here->fibers_seen > REMEMBERED) {
    here->fibers_seen = FIBERS(made);
    here->holds_stacks = false;
    for (const Fiber *record = (const Fiber *)__stack_pointer; record < here;
         record = (const Fiber *)((const char *)record + _Alignof(Fiber)))
      here->holds_stacks |= record->seal == seal_of(record);
  }
  for (; here->fibers_seen != FIBERS(made); here->fibers_seen++)
    here->holds_stacks |=
        contains(here, (const char *)latest[here->fibers_seen % REMEMBERED]);
  return here->holds_stacks;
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
  if (!here || (contains(here, target->__frame) && !holds_stacks(here)))
    return NULL;
  Fiber *const owner = FIBERS(owner_of)(target);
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
