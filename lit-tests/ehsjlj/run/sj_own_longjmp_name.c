// A file without <setjmp.h> has its own static function that happens to be
// named longjmp.
// RUN: %agree %s --flags=-fno-builtin | FileCheck %s
// CHECK: 81

#include <stdio.h>
__attribute__((noinline)) static int longjmp(int metres, int wind) {
  return metres * 10 + wind;
}
volatile int one = 1;
int main(void) {
  printf("%d\n", longjmp(one + 7, one));
  return 0;
}
