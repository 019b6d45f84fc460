// An allocator reads the thread pointer with assembly that is not volatile.
// RUN: %migrate %s --bare

#include "rt.h"
static inline void *thread_id(void) {
  void *id;
#ifdef __x86_64__
  __asm__("movq %%fs:0, %0" : "=r"(id));
#elif defined __i386__
  __asm__("movl %%gs:0, %0" : "=r"(id));
#elif defined __arm__
  __asm__("mrc p15, 0, %0, c13, c0, 3" : "=r"(id));
#elif defined __riscv
  __asm__("mv %0, tp" : "=r"(id));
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
