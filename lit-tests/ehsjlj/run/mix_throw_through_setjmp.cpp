// An exception passes through a C++ function that calls setjmp and has no
// handler.
// RUN: %agree %s | FileCheck %s
// CHECK: caught 3

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak)) void thrower() { throw 3; }
__attribute__((noinline)) static int middle() {
  if (setjmp(env))
    return 1;
  thrower();
  return 0;
}
int main() {
  try {
    middle();
    puts("lost");
  } catch (int v) {
    printf("caught %d\n", v);
  }
  return 0;
}
