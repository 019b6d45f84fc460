// A function that calls setjmp calls a swiftcall function whose wasm signature
// has hidden parameters.
// RUN: %agree %s | FileCheck %s
// CHECK: 7
// CHECK-NEXT: back

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak, swiftcall)) int
add(int a, __attribute__((swift_context)) void *ctx) {
  if (a < 0)
    longjmp(env, 1);
  return a + *(int *)ctx;
}
int main(void) {
  static int k = 5;
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  printf("%d\n", add(2, &k));
  add(-1, &k);
  return 1;
}
