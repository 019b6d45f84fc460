// An object is built before setjmp and is still in scope after longjmp, so it
// is destroyed exactly once.
// RUN: %agree %s | FileCheck %s
// CHECK: error, open=1
// CHECK-NEXT: close, was open=1

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
struct File {
  int open = 1;
  ~File() {
    printf("close, was open=%d\n", *(volatile int *)&open);
    *(volatile int *)&open = 0;
  }
};
__attribute__((noinline, weak)) void decode() { longjmp(env, 1); }
int main() {
  File f;
  if (setjmp(env)) {
    printf("error, open=%d\n", *(volatile int *)&f.open);
    return 0;
  }
  decode();
  return 1;
}
