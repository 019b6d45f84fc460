// Lists a fiber's saved frames. The host may ask after a trap, so nothing here
// uses the stack or changes any state.
#include "fiber.h"

#include <wasmlower/fiber.h>

// The linker writes the body.
size_t FIBERS(address_of)(uint32_t function, uint32_t site);

static size_t address_in(const char *end) {
  const struct FrameEnd last = frame_before(end);
  return FIBERS(address_of)(last.function, *(uint32_t *)(end - last.size));
}

size_t wasmlower_fiber_caller(const Fiber *fiber, size_t depth) {
  fiber = fiber ?: FIBERS(current);
  if (!fiber || fiber->seal != seal_of(fiber) || fiber->state == FINISHED)
    return 0;
  if (fiber->newest_frame && depth-- == 0)
    return address_in((const char *)fiber->stack_pointer);
  const char *end = fiber->frames_end;
  for (; end > fiber->bottom && depth > 0; depth--)
    end -= frame_before(end).size;
  return end > fiber->bottom ? address_in(end) : 0;
}
