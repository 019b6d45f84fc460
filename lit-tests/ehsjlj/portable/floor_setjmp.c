// The baseline of wasmlower-cost still evaluates the argument of setjmp.
// RUN: %native -I %S/../../../share/wasmlower/floor %s -o %t && %t | FileCheck %s
// CHECK: 4 calls

#include <setjmp.h>
#include <stdio.h>

static jmp_buf buffer;
static int calls;

static void *next_buffer(void) {
  calls++;
  return buffer;
}

int main(void) {
  if (setjmp(next_buffer()) || _setjmp(next_buffer()) ||
      sigsetjmp(next_buffer(), !next_buffer()))
    return 1;
  printf("%d calls\n", calls);
}
