// The loop that runs between each export and the program, and resumes one saved
// frame at a time.
#include "fiber.h"

volatile PER_THREAD uintptr_t FIBERS(frame), FIBERS(limit);
volatile PER_THREAD int32_t FIBERS(result_i32);
volatile PER_THREAD int64_t FIBERS(result_i64);
volatile PER_THREAD float FIBERS(result_f32);
volatile PER_THREAD double FIBERS(result_f64);
THREAD_LOCAL Fiber *FIBERS(current);
THREAD_LOCAL Call *FIBERS(call);
THREAD_LOCAL enum Import FIBERS(import);
Fiber *FIBERS(next);
unsigned FIBERS(made);
uintptr_t FIBERS(next_unwinding), FIBERS(next_result);

// Programs keep canaries of their own in the lowest bytes of a stack.
enum { LEFT_TO_USER = 16 };

// Calls the function with that number. The linker writes the body.
void FIBERS(resume_function)(uint32_t function);

// Weak, as a C program has none.
__attribute__((weak)) struct ExceptionGlobals *__cxa_get_globals(void);
static THREAD_LOCAL struct ExceptionGlobals *exceptions;

// The fiber's stack may be full, or freed.
static _Alignas(STACK_ALIGNMENT) char stack_for_errors[512];

__attribute__((noinline)) static void report(const char *message) {
  ABI(report)((const char *[]){message, NULL});
}

FOR_LINKER void FIBERS(fail)(const char *message) {
  FIBERS(frame) = FIBERS(limit) = ABI(unwinding) = 0;
  const uintptr_t stack_pointer = __stack_pointer;
  __stack_pointer = (uintptr_t)stack_for_errors + sizeof stack_for_errors;
  report(message);
  __stack_pointer = stack_pointer;
  ABI(abort)();
}

void FIBERS(refuse_host)(void) {
  FIBERS(fail)("a switch cannot pass through the host, which has called a "
               "function that is not an export");
}

FOR_LINKER void FIBERS(go_deeper)(void) {
  Fiber *const fiber = FIBERS(current);
  // By the sign, because the pointer may have passed address 0.
  if (!fiber ||
      (intptr_t)(__stack_pointer - (uintptr_t)fiber->frames_end) < RED_ZONE)
    FIBERS(fail)("a fiber has overflowed its stack; give it a larger one, or "
                 "for the main stack link with -z stack-size");
  fiber->deepest = (char *)(FIBERS(limit) = __stack_pointer);
}

static inline void set_limit(const Fiber *fiber) {
  const char *const least = fiber->frames_end + RED_ZONE;
  FIBERS(limit) = (uintptr_t)(fiber->deepest > least ? fiber->deepest : least);
}

FOR_LINKER uint32_t *FIBERS(save_frame)(uint32_t site, uint32_t size,
                                        uint32_t function) {
  char *const end = (char *)FIBERS(frame);
  if (end - FIBERS(current)->frames_end < (ptrdiff_t)size + RED_ZONE)
    FIBERS(fail)("a fiber's saved frames have overflowed its stack; give it a "
                 "larger one, or for the main stack link with -z stack-size");
  ((struct FrameEnd *)end)[-1] = (struct FrameEnd){size, function};
  uint32_t *const start = (uint32_t *)(end - size);
  FIBERS(frame) = (uintptr_t)start;
  *start = site;
  return start;
}

static inline void renew_guard(Fiber *fiber) {
  static uint32_t last = 0x9a4dc0de;
  ((uint32_t *)fiber->bottom)[-1] = fiber->guard = ++last;
}

static inline void check_guard(const Fiber *fiber) {
  if (((const uint32_t *)fiber->bottom)[-1] != fiber->guard)
    FIBERS(fail)("the bottom of a fiber's stack has been overwritten; it has "
                 "overflowed, was freed, or is shared with another fiber");
}

Fiber *FIBERS(create)(char *bottom, char *top, size_t size) {
  if (!bottom || top - bottom < (ptrdiff_t)(size + 2 * RED_ZONE))
    FIBERS(fail)("a fiber has no stack, or one that is too small to start on");
  Fiber *const fiber =
      (Fiber *)__builtin_align_down(top - size, STACK_ALIGNMENT);
  const struct Bounds stack = {bottom, top};
  bottom = __builtin_align_up(bottom, sizeof(uint32_t)) + LEFT_TO_USER +
           sizeof(uint32_t);
  *fiber = (Fiber){.state = SUSPENDED,
                   .bottom = bottom,
                   .frames_end = bottom,
                   .stack = stack,
                   .deepest = (char *)fiber,
                   .frames_peak = bottom,
                   .unlent = {{bottom, (char *)fiber}},
                   .fibers_seen = FIBERS(made),
                   .stack_pointer = (uintptr_t)fiber};
  fiber->seal = seal_of(fiber);
  renew_guard(fiber);
  return fiber;
}

__attribute__((always_inline)) static void activate(Fiber *fiber) {
  check_guard(fiber);
  FIBERS(current) = fiber;
  set_limit(fiber);
  fiber->state = RUNNING;
  fiber->ticket = 0;
  __stack_pointer = fiber->stack_pointer;
  ABI(takers) = fiber->handlers;
  if (&__cxa_get_globals)
    *exceptions = fiber->exceptions;
}

// The frames that a suspend has just saved lie below the stack pointer, where
// the innermost would overwrite the rest once it is resumed. So the rest go on
// top of those that are still saved from earlier.
__attribute__((always_inline)) static void put_away(Fiber *fiber) {
  // A fiber may make a new one on its own stack, and so give up its frames.
  if (fiber->start)
    return;
  check_guard(fiber);
  renew_guard(fiber);
  const char *const from = (const char *)FIBERS(frame);
  char *const top = (char *)(fiber->stack_pointer = __stack_pointer);
  char *const newest = from == top ? top : top - frame_before(top).size;
  fiber->newest_frame = from == top ? NULL : newest;
  char *const peak = fiber->frames_end + (top - from);
  if (peak > fiber->frames_peak)
    fiber->frames_peak = peak;
  if (from != newest) {
    uint32_t *to = (uint32_t *)fiber->frames_end;
    for (const uint32_t *word = (const uint32_t *)from;
         word != (uint32_t *)newest;)
      *to++ = *word++;
    fiber->frames_end = (char *)to;
  }
  fiber->handlers = ABI(takers);
  if (&__cxa_get_globals)
    fiber->exceptions = *exceptions;
  // A seal that was broken stays so.
  fiber->seal += (uintptr_t)ABI(last_serial) - fiber->last_serial;
  fiber->last_serial = ABI(last_serial);
  if (fiber->state == RUNNING)
    fiber->state = SUSPENDED;
}

void FIBERS(schedule)(Call *call) {
  for (Fiber *fiber = FIBERS(current);;) {
    if (FIBERS(frame)) {
      put_away(fiber);
      FIBERS(frame) = 0;
      ABI(unwinding) = FIBERS(next_unwinding);
      FIBERS(next_unwinding) = 0;
      FIBERS(result_i32) = FIBERS(next_result);
      if (!FIBERS(next)) {
        call->waiting = fiber;
        return;
      }
      activate(fiber = FIBERS(next));
      if (fiber->start) {
        void (*const start)(Fiber *) = fiber->start;
        fiber->start = NULL;
        start(fiber);
        continue;
      }
    }
    struct FrameEnd last;
    if (fiber->newest_frame) {
      last = frame_before((char *)fiber->stack_pointer);
      FIBERS(frame) = (uintptr_t)fiber->newest_frame;
      fiber->newest_frame = NULL;
    } else if (fiber->frames_end != fiber->bottom) {
      last = frame_before(fiber->frames_end);
      FIBERS(frame) = (uintptr_t)(fiber->frames_end -= last.size);
      set_limit(fiber);
    } else if (fiber->start) {
      FIBERS(fail)("a fiber has made another on its own stack, and returned "
                   "before it switched");
    } else if (fiber == &call->fiber) {
      return;
    } else {
      FIBERS(fail)("a switch cannot pass through the host: an export has "
                   "ended while a later call of an export was running");
    }
    FIBERS(resume_function)(last.function);
  }
}

// The linker's wrappers have set the handlers and the exceptions of any outer
// call aside.
void FIBERS(enter_call)(Call *call, Fiber *first) {
  if (&__cxa_get_globals)
    exceptions = __cxa_get_globals();
  call->outer_call = FIBERS(call);
  call->outer = FIBERS(current);
  call->outer_stack_pointer = __stack_pointer;
  call->outer_limit = FIBERS(limit);
  call->outer_import = FIBERS(import);
  call->will_wait = false;
  call->waiting = NULL;
  FIBERS(call) = call;
  FIBERS(import) = NO_IMPORT;
  activate(first);
}

void FIBERS(leave_call)(void) {
  Call *const call = FIBERS(call);
  Fiber *const outer = FIBERS(current) = call->outer;
  FIBERS(call) = call->outer_call;
  FIBERS(import) = call->outer_import;
  FIBERS(limit) = call->outer_limit;
  if (outer && call->fiber.stack.low == outer->stack.low) {
    if (call->fiber.deepest < outer->deepest)
      outer->deepest = call->fiber.deepest;
    if (call->fiber.frames_peak > outer->frames_peak)
      outer->frames_peak = call->fiber.frames_peak;
    set_limit(outer);
  }
  FIBERS(frame) = FIBERS(next_unwinding) = 0;
  if (!call->waiting) {
    call->fiber.seal = 0;
    return;
  }
  // The fiber that waits has taken these with it.
  ABI(takers) = 0;
  if (&__cxa_get_globals)
    *exceptions = (struct ExceptionGlobals){};
}

Call *FIBERS(begin_call_here)(size_t size) {
  const Fiber *const outer = FIBERS(current);
  char *const top = (char *)__stack_pointer;
  char *const low = outer ? outer->stack.low : FIBERS(outer_stack)(false);
  char *const high = outer ? outer->stack.high : FIBERS(outer_stack)(true);
  // The main stack may begin at address 0.
  Call *const call = (Call *)FIBERS(create)(
      outer ? outer->frames_end : low + sizeof(uint32_t), top, size);
  call->fiber.stack = (struct Bounds){low, high};
  call->own_stack = NULL;
  FIBERS(enter_call)(call, &call->fiber);
  return call;
}

// An export runs between these two, and so does a thread. host.c has the pair
// for a module that can wait for the host.

FOR_LINKER Call *FIBERS(begin_call)(void) {
  return FIBERS(begin_call_here)(sizeof(Call));
}

FOR_LINKER void FIBERS(end_call)(Call *call) {
  FIBERS(schedule)(call);
  __stack_pointer = call->outer_stack_pointer;
  FIBERS(leave_call)();
}
