// __builtin_thread_pointer() must change across a suspend.
// RUN: %migrate %s --bare

#include "rt.h"
void case_thread_init(int index) { (void)index; }
int case_body(void) {
  void *before = rt_opaque(__builtin_thread_pointer());
  fiber_yield();
  return before == rt_opaque(__builtin_thread_pointer());
}
