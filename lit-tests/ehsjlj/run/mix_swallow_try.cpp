// longjmp passes through a try block compiled in a file that mentions neither
// setjmp nor longjmp.
// RUN: %agree %s %S/Inputs/try_only.cpp | FileCheck %s
// CHECK: back

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
void guarded(void (*)());
static void go() { longjmp(env, 1); }
int main() {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  guarded(go);
  puts("longjmp was lost");
  return 0;
}
