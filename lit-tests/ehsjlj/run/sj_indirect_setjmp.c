// setjmp is called through a function pointer (outside ISO C, works with
// glibc).
// RUN: %agree %s | FileCheck %s
// CHECK: back

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
int (*volatile save)(jmp_buf) = _setjmp;
int main(void) {
  if (save(env)) {
    puts("back");
    return 0;
  }
  longjmp(env, 1);
}
