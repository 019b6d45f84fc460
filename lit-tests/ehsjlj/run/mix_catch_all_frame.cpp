// Catch (...) must not see a longjmp, in the setjmp frame or in a frame
// between.
// RUN: %agree %s | FileCheck %s
// CHECK: back

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak)) void go() { longjmp(env, 1); }
__attribute__((noinline)) static void middle() {
  try {
    go();
  } catch (...) {
    puts("wrong: middle");
  }
}
int main() {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  try {
    middle();
  } catch (...) {
    puts("wrong: main");
  }
  return 1;
}
