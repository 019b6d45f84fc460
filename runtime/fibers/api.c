// The functions of <wasmlower/fiber.h> that make fibers and switch.
#include "switch.h"

#include <wasmlower/fiber.h>

typedef struct {
  Fiber fiber;
  wasmlower_fiber_function *function;
} OwnFiber;

void *wasmlower_fiber_switch(Fiber *target, void *value) {
  if (target == current_fiber())
    return value;
  check_can_resume(target);
  suspend_for(target, value);
  return value;
}

// Not inlined into `start`, whose frame the linker must be free to save.
__attribute__((noinline)) static void leave_for(Fiber *next) {
  check_can_resume(next);
  suspend_for(next, NULL);
}

static void start(Fiber *fiber) {
  Fiber *const next = ((OwnFiber *)fiber)->function((void *)FIBERS(result_i32));
  fiber->state = FINISHED;
  leave_for(next);
}

Fiber *wasmlower_fiber_create(void *stack, size_t size,
                              wasmlower_fiber_function *function) {
  OwnFiber *const own =
      (OwnFiber *)FIBERS(create_on)(stack, size, sizeof(OwnFiber), start);
  own->function = function;
  return &own->fiber;
}

int wasmlower_fiber_is_finished(const Fiber *fiber) {
  return fiber->state == FINISHED;
}
