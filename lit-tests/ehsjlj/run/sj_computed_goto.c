// A threaded interpreter with computed goto recovers from errors through
// setjmp.
// RUN: %agree %s | FileCheck %s
// CHECK: trap at 6
// CHECK-NEXT: trap at 10
// CHECK-NEXT: acc 6

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline)) static void check(int v) {
  if (v % 3 == 0)
    longjmp(env, 1);
}
int main(void) {
  static const void *ops[] = {&&add, &&test, &&stop};
  static const unsigned char code[] = {0, 1, 0, 1, 0, 1, 0, 0, 0, 1, 2};
  volatile int pc = 0, acc = 0;
  if (setjmp(env))
    printf("trap at %d\n", pc);
  goto *ops[code[pc++]];
add:
  acc++;
  goto *ops[code[pc++]];
test:
  check(acc);
  goto *ops[code[pc++]];
stop:
  printf("acc %d\n", acc);
  return 0;
}
