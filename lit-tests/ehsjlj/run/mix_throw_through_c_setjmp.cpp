// A C++ exception passes through a C function that calls setjmp and was
// compiled without exception flags.
// RUN: %agree %s --no-eh %S/Inputs/protect.c | FileCheck %s
// CHECK: caught 5

#include <stdio.h>
extern "C" int protect(void (*)());
int main() {
  try {
    printf("returned %d\n", protect([] { throw 5; }));
  } catch (int v) {
    printf("caught %d\n", v);
  }
  return 0;
}
