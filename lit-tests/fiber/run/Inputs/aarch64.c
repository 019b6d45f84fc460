/* The runtime of rt.h for AArch64 without a libc: a suspend swaps the thread
   pointer between two zeroed TLS blocks. Link with -nostdlib -static; the exit
   status is 1 on any error. */
#include "rt.h"
static _Alignas(64) char block[2][4096];
static int current;
static void enter(int index) {
  current = index;
  __asm__ volatile("msr tpidr_el0, %0" : : "r"(block[index]) : "memory");
}
void fiber_yield(void) { enter(!current); }
int fiber_yield_index(void) {
  fiber_yield();
  return current;
}
int rt_thread_index(void) { return current; }
void *rt_opaque(const volatile void *p) { return (void *)p; }
void _start(void) {
  for (int i = 1; i >= 0; i--) {
    enter(i);
    case_thread_init(i);
  }
  long status = case_body() != 0;
  __asm__ volatile("mov x0, %0; mov x8, #93; svc #0"
                   :
                   : "r"(status)
                   : "x0", "x8");
}
