// With --wrap for both, lets switches.mjs unwind wherever a program allocates.
#include <emscripten.h>
#include <stddef.h>

// clang-format off
EM_JS(void, may_wait, (), { Module.mayWait?.(); });
// clang-format on

void *__real_malloc(size_t size);
void *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size) {
  may_wait();
  return __real_malloc(size);
}

void *__wrap_realloc(void *old, size_t size) {
  may_wait();
  return __real_realloc(old, size);
}
