// _setjmp in one file and a lone _longjmp in another.
// RUN: %agree %s %S/Inputs/leave.c | FileCheck %s
// CHECK: back

#include <setjmp.h>
#include <stdio.h>
jmp_buf env;
void leave(void);
int main(void) {
  if (_setjmp(env)) {
    puts("back");
    return 0;
  }
  leave();
  return 1;
}
