// setjmp and its longjmp both happen inside one catch handler.
// RUN: %agree %s | FileCheck %s
// CHECK: back 3
// CHECK-NEXT: end

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak)) void go() { longjmp(env, 1); }
__attribute__((noinline, weak)) void thrower() { throw 3; }
int main() {
  try {
    thrower();
  } catch (int v) {
    if (setjmp(env))
      printf("back %d\n", v);
    else
      go();
  }
  puts("end");
  return 0;
}
