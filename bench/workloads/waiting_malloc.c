// Lets switches.mjs unwind wherever a program allocates.
#include <emscripten.h>
#include <emscripten/heap.h>
#include <stdlib.h>

// clang-format off
EM_JS(void, may_wait, (), { Module.mayWait?.(); });
// clang-format on

void *malloc(size_t size) {
  may_wait();
  return emscripten_builtin_malloc(size);
}

void *realloc(void *old, size_t size) {
  may_wait();
  return emscripten_builtin_realloc(old, size);
}
