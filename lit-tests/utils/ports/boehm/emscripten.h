// Boehm's collector 8.2 has one port to Wasm, for Emscripten. With this header
// in place of that one's, it runs on ours. docs/runtimes.md explains it.
#pragma once

#include <unistd.h>
#include <wasmlower/fiber.h>

// WASI grows the heap only by whole pages.
#define sbrk(size) sbrk(((size) + 0xffff) & ~0xffff)

typedef void (*Visit)(void *begin, void *end);

static void pass_on(void *begin, void *end, void *visit) {
  ((Visit)visit)(begin, end);
}

static inline void emscripten_scan_registers(Visit visit) {
  wasmlower_fiber_scan(NULL, pass_on, (void *)visit);
}

static inline void emscripten_scan_stack(Visit visit) {
  void *low, *high;
  wasmlower_stack_bounds(&low, &high);
  visit(low, high);
}
