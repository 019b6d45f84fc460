// longjmp passes through a noexcept function that holds no objects.
// RUN: %agree %s | FileCheck %s
// CHECK: back

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak)) void go() { longjmp(env, 1); }
__attribute__((noinline, weak)) void callback() noexcept { go(); }
int main() {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  callback();
  return 1;
}
