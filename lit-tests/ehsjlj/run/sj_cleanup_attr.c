// A variable with a cleanup attribute is declared before setjmp; longjmp stays
// inside its scope, so it runs once.
// RUN: %agree %s | FileCheck %s
// CHECK: back
// CHECK-NEXT: cleanup 4

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
static void done(int *p) { printf("cleanup %d\n", *p); }
__attribute__((noinline, weak)) void go(void) { longjmp(env, 1); }
int main(void) {
  __attribute__((cleanup(done))) int x = 4;
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  go();
  return 1;
}
