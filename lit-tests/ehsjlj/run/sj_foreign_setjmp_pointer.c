// A file that does not take setjmp's address cannot call it through a pointer,
// and says so.
// RUN: %emcc -O2 %s -o %t.o
// RUN: %emcc -O2 %S/Inputs/call_pointer.c -o %t.other.o
// RUN: %emlink %t.o %t.other.o -o %t.js
// RUN: not %node %t.js 2>&1 | FileCheck %s --implicit-check-not='went on'
// CHECK: Aborted(Assertion failed: setjmp was called through a pointer

#include <setjmp.h>
#include <stdio.h>
int call(int (*)(jmp_buf), jmp_buf);
int main(void) {
  jmp_buf env;
  call(_setjmp, env);
  puts("went on");
}
