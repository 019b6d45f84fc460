// An exception that hits noexcept ends in the terminate handler.
// RUN: %agree %s --modes js-eh,portable-eh | FileCheck %s
// CHECK: terminate

#include <exception>
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline, weak)) void thrower() { throw 1.5; }
__attribute__((noinline)) void never() noexcept { thrower(); }
int main() {
  std::set_terminate([] {
    puts("terminate");
    fflush(stdout);
    _Exit(0);
  });
  never();
  puts("returned");
  return 0;
}
