// The thread-local is read by a function of another file that never suspends.
// Correct until LTO inlines it on both sides of the suspend.
// RUN: %migrate %s %S/Inputs/cache.c --all --only-lto --bare

#include "rt.h"
int *cache_of_thread(void);
void case_thread_init(int index) { *cache_of_thread() = index; }
int case_body(void) {
  int bad = *(int *)rt_opaque(cache_of_thread()) != 0;
  fiber_yield();
  return bad + (*(int *)rt_opaque(cache_of_thread()) != 1);
}
