// Computed goto inside a try block, in a function that also calls setjmp.
// RUN: %agree %s --plain | FileCheck %s
// CHECK: caught 2
// CHECK-NEXT: back at 4
// CHECK-NEXT: total 5

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak)) void check(int total) {
  if (total == 2)
    throw total;
  if (total == 4)
    longjmp(env, 1);
}
int main() {
  static const unsigned char code[] = {0, 1, 0, 1, 0, 0, 1, 0, 1, 2};
  volatile int pc = 0, total = 0;
  if (setjmp(env))
    printf("back at %d\n", total);
  for (;;) {
    try {
      static const void *operations[] = {&&add, &&test, &&stop};
      goto *operations[code[pc++]];
    add:
      total = total + 1;
      goto *operations[code[pc++]];
    test:
      check(total);
      goto *operations[code[pc++]];
    stop:
      printf("total %d\n", total);
      return 0;
    } catch (int value) {
      printf("caught %d\n", value);
    }
  }
}
