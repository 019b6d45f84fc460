// alloca after setjmp: each longjmp must give the stack space back.
// RUN: %agree %s | FileCheck %s
// CHECK: stack drift 0

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
static jmp_buf env;
static volatile int size = 512, round_;
static uintptr_t first, last;
__attribute__((noinline)) static void use(char *p) {
  p[0] = 1;
  last = (uintptr_t)p;
  if (!first)
    first = last;
  longjmp(env, 1);
}
int main(void) {
  setjmp(env);
  if (round_++ < 20)
    use(__builtin_alloca(size));
  printf("stack drift %lu\n", (unsigned long)(first - last));
  return 0;
}
