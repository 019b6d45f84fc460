// A local that differs between the calls of a try block is read after a longjmp
// in its handler, and a copy of it after the loop has gone round again.
// RUN: %agree %s | FileCheck %s
// CHECK: failed at 1
// CHECK-NEXT: first failure at 11

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
volatile int failing = 2, pass;
__attribute__((noinline)) void step(int number) {
  if (number == failing)
    throw number;
}
__attribute__((noinline)) void jump_if(bool condition) {
  if (condition)
    longjmp(env, 1);
}
__attribute__((noinline)) void in_handler() {
  int stage = 0;
  try {
    step(1);
    stage = 1;
    step(2);
    stage = 2;
    step(3);
  } catch (...) {
    if (!setjmp(env))
      jump_if(true);
    printf("failed at %d\n", stage);
  }
}
__attribute__((noinline)) void in_loop() {
  for (pass = 0; pass < 3; pass = pass + 1) {
    int stage = 10;
    try {
      step(1);
      stage = 11;
      step(2);
      stage = 12;
      step(3);
      jump_if(pass == 2);
      continue;
    } catch (...) {
    }
    failing = 0;
    const int first = stage;
    if (setjmp(env)) {
      printf("first failure at %d\n", first);
      return;
    }
  }
}
int main() {
  in_handler();
  in_loop();
}
