// setjmp inside a try block; after longjmp the same block throws and its
// handler must run.
// RUN: %agree %s | FileCheck %s
// CHECK: back
// CHECK-NEXT: caught 3

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak)) void go() { longjmp(env, 1); }
__attribute__((noinline, weak)) void thrower() { throw 3; }
int main() {
  try {
    if (setjmp(env)) {
      puts("back");
      thrower();
    }
    go();
  } catch (int v) {
    printf("caught %d\n", v);
  }
  return 0;
}
