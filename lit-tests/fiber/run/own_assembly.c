// An allocator reads the thread pointer with assembly that is not volatile.
// RUN: %migrate %s --bare

#include "rt.h"
static inline void *thread_id(void) {
  void *id;
#ifdef __x86_64__
  __asm__("movq %%fs:0, %0" : "=r"(id));
#else
  __asm__("mrs %0, tpidr_el0" : "=r"(id));
#endif
  return id;
}
void case_thread_init(int index) {}
int case_body(void) {
  void *before = rt_opaque(thread_id());
  fiber_yield();
  return before == rt_opaque(thread_id());
}
