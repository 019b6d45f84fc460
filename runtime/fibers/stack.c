// What a program may ask about the stack that it is on.
#define _GNU_SOURCE
#include "fiber.h"

#include <wasmlower/fiber.h>
#ifdef _REENTRANT
#include <pthread.h>
#endif

struct Bounds FIBERS(spare_stack);

char *FIBERS(outer_stack)(bool is_high) {
  const bool is_spare = is_within(FIBERS(spare_stack), __stack_pointer);
  struct Bounds stack = is_spare ? FIBERS(spare_stack) : main_stack();
#ifdef _REENTRANT
  pthread_attr_t attributes;
  size_t size;
  // A thread's stack may lie within the main one.
  if (!pthread_getattr_np(pthread_self(), &attributes) &&
      !pthread_attr_getstack(&attributes, (void **)&stack.low, &size)) {
    stack.high = stack.low + size;
    // libc aligns the top, and keeps the size.
    stack.low = __builtin_align_up(stack.low, STACK_ALIGNMENT);
  }
#endif
  return is_high ? stack.high : stack.low;
}

Fiber *wasmlower_fiber_current(void) { return FIBERS(current); }

void wasmlower_stack_bounds(void **low, void **high) {
  const Fiber *const fiber = FIBERS(current);
  *low = fiber ? fiber->stack.low : FIBERS(outer_stack)(false);
  *high = fiber ? fiber->stack.high : FIBERS(outer_stack)(true);
}
