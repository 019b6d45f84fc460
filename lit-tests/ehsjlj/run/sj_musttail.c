// A function that calls setjmp ends in a guaranteed tail call, one million
// deep.
// RUN: %agree %s --wasm-flags=-mtail-call | FileCheck %s
// CHECK: 10

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline)) static void fail(int n) {
  if (n % 100000 == 0)
    longjmp(env, 1);
}
static int caught;
int step(int n);
int (*volatile next)(int) = step;
int step(int n) {
  if (!n)
    return caught;
  if (setjmp(env))
    caught++;
  else
    fail(n);
  __attribute__((musttail)) return next(n - 1);
}
int main(void) {
  printf("%d\n", step(1000000));
  return 0;
}
