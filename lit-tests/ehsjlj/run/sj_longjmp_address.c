// longjmp is stored in a table and called through the pointer.
// RUN: %agree %s | FileCheck %s
// CHECK: back

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
void (*volatile table[1])(jmp_buf, int) = {longjmp};
int main(void) {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  table[0](env, 3);
  puts("fell through");
  return 1;
}
