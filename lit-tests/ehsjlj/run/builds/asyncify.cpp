// The stack is unwound and rebuilt between a setjmp and its longjmp, and inside
// a try block.
// RUN: %agree %s %S/Inputs/exercise.cpp %S/Inputs/unwinders.cpp --modes js-eh --link-flags=-sASYNCIFY | FileCheck %s
// CHECK: sum 330 after 6 pauses

#include "Inputs/unwinders.h"
#include <stdio.h>
#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#else
static void emscripten_sleep(unsigned) {}
#endif
static int pauses;
int main() {
  int sum = exercise(3, [] {
    emscripten_sleep(1);
    pauses++;
  });
  printf("sum %d after %d pauses\n", sum, pauses);
}
