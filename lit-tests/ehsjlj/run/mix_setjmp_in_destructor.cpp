// A destructor uses setjmp and longjmp, both on the normal path and while an
// exception unwinds.
// RUN: %agree %s --plain | FileCheck %s
// CHECK: back in 1, 0 in flight
// CHECK-NEXT: back in 2, 1 in flight
// CHECK-NEXT: caught 3

#include <exception>
#include <setjmp.h>
#include <stdio.h>
__attribute__((noinline, weak)) void go(jmp_buf env) { longjmp(env, 1); }
__attribute__((noinline, weak)) void thrower() { throw 3; }
struct Guard {
  int id;
  ~Guard() {
    jmp_buf env;
    if (setjmp(env))
      printf("back in %d, %d in flight\n", id, std::uncaught_exceptions());
    else
      go(env);
  }
};
int main() {
  try {
    {
      Guard first{1};
    }
    Guard second{2};
    thrower();
  } catch (int value) {
    printf("caught %d\n", value);
  }
}
