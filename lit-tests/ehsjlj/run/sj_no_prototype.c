// Calls without a prototype, beside setjmp and under a cleanup.
// RUN: %agree %s %S/Inputs/prototyped.c --plain --flags=-std=c17 | FileCheck %s
// CHECK: 7 1.25
// CHECK-NEXT: cleanup 3
// CHECK-NEXT: back 9

#include <setjmp.h>
#include <stdio.h>
extern jmp_buf env;
int sum();
double half();
void fail();
static void report(int *value) { printf("cleanup %d\n", *value); }
int main(void) {
  int code = setjmp(env);
  if (code) {
    printf("back %d\n", code);
    return 0;
  }
  {
    __attribute__((cleanup(report))) int value = sum(1, 2);
    printf("%d %g\n", sum(value, 4), half(2.5));
  }
  fail(9);
}
