// Frames of callees skipped by longjmp are released; the setjmp frame is
// over-aligned.
// RUN: %agree %s | FileCheck %s
// CHECK: drift 0 align 0

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
static jmp_buf env;
static uintptr_t first, last;
__attribute__((noinline)) static void deep(int n) {
  volatile char pad[300];
  pad[0] = n;
  if (n)
    deep(n - 1);
  else if (!pad[0]) {
    last = (uintptr_t)pad;
    if (!first)
      first = last;
    longjmp(env, 1);
  }
  pad[1] = 0;
}
int main(void) {
  _Alignas(128) volatile int n = 0;
  setjmp(env);
  if (n++ < 1000)
    deep(5);
  printf("drift %lu align %lu\n", (unsigned long)(first - last),
         (unsigned long)((uintptr_t)&n % 128));
  return 0;
}
