// The functions that need all of a fiber's values in memory. For the running
// fiber they switch to that same one, which leaves their callers saved.
#include "fiber.h"

#include <wasmlower/fiber.h>

// Not inlined, because the linker must be free to save its caller's frame.
__attribute__((noinline)) static void save_callers(void) {
  suspend_for(current_fiber(), NULL);
}

// Returns the fiber, for which null stands for the running one.
static const Fiber *with_frames_saved(const Fiber *fiber) {
  if (fiber && fiber != FIBERS(current)) {
    if (fiber->seal != seal_of(fiber))
      FIBERS(fail)("cannot look into a fiber that is gone; its stack has been "
                   "freed, or its call from the host has ended");
    return fiber;
  }
  save_callers();
  return FIBERS(current);
}

int wasmlower_fiber_can_scan(const Fiber *fiber) {
  fiber = fiber ?: FIBERS(current);
  if (fiber == FIBERS(current) ? FIBERS(import) : fiber->state == RUNNING)
    return false;
  // Natively the stack of a nested call would go on into the call around it.
  for (const Call *call = FIBERS(call); call; call = call->outer_call)
    if (&call->fiber == fiber)
      return !call->outer_import;
  return true;
}

void wasmlower_fiber_scan(const Fiber *fiber,
                          void (*visit)(void *begin, void *end, void *data),
                          void *data) {
  fiber = with_frames_saved(fiber);
  if (!wasmlower_fiber_can_scan(fiber))
    FIBERS(fail)("cannot scan a fiber whose values are in a call of the host, "
                 "or on another thread; ask wasmlower_fiber_can_scan first");
  if (fiber->state == FINISHED)
    return;
  char *innermost = (char *)__stack_pointer;
  if (fiber->state != RUNNING)
    innermost = fiber->newest_frame ?: (char *)fiber->stack_pointer;
  visit(innermost, __builtin_align_down(fiber->stack.high, sizeof(void *)),
        data);
  if (fiber->frames_end != fiber->bottom)
    visit(fiber->bottom, fiber->frames_end, data);
}

size_t wasmlower_fiber_stack_used(const Fiber *fiber) {
  fiber = with_frames_saved(fiber);
  const struct Bounds stack = fiber->stack;
  const size_t size = stack.high - stack.low;
  // The two peaks need not have come at one time. Another stack may lose more
  // to its alignment.
  const size_t used = (stack.high - fiber->deepest) + RED_ZONE +
                      (fiber->frames_peak - stack.low) + STACK_ALIGNMENT;
  return used < size ? used : size;
}
