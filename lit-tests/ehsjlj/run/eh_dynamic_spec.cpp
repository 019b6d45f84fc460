// A violated dynamic exception specification must end in the terminate handler.
// RUN: %agree %s --modes js-eh,portable-eh --flags=-std=c++14 | FileCheck %s
// CHECK: terminate

#include <exception>
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline, weak)) void thrower() { throw 1.5; }
__attribute__((noinline)) void only_int() throw(int) { thrower(); }
int main() {
  std::set_terminate([] {
    puts("terminate");
    fflush(stdout);
    _Exit(0);
  });
  try {
    only_int();
  } catch (double) {
    puts("escaped");
  }
  return 0;
}
