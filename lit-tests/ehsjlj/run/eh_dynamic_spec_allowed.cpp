// An exception that its dynamic exception specification permits must reach the
// handler.
// RUN: %agree %s --modes js-eh,portable-eh --flags=-std=c++14 | FileCheck %s
// CHECK: caught 4

#include <stdio.h>
__attribute__((noinline, weak)) void thrower() { throw 4; }
__attribute__((noinline)) void only_int() throw(int) { thrower(); }
int main() {
  try {
    only_int();
  } catch (int v) {
    printf("caught %d\n", v);
  }
  return 0;
}
