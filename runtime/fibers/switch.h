// What the two interfaces for switching between fibers share.
#pragma once

#include "fiber.h"

#include <setjmp.h>

// Makes a fiber that will call `start`. Its record takes `size` bytes.
Fiber *FIBERS(create_on)(void *stack, size_t stack_size, size_t size,
                         void (*start)(Fiber *));

__attribute__((noreturn)) void FIBERS(refuse)(const Fiber *target);

static inline void check_can_resume(const Fiber *fiber) {
  if (!fiber || fiber->seal != seal_of(fiber) || fiber->state != SUSPENDED)
    FIBERS(refuse)(fiber);
}

// The fiber whose stack has the frame of this setjmp, or null.
Fiber *FIBERS(owner_of)(const jmp_buf target);

// longjmp, to a frame of any fiber.
void wasmlower_longjmp_to_any_fiber(jmp_buf, int value);
