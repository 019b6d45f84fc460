// A local differs between the calls of a try block, and again between those of
// one in its handler. LLVM's own preparation of Wasm exceptions loses it.
// RUN: %agree %s --modes wasm-eh,portable-eh | FileCheck %s
// CHECK: failed at 11

#include <stdio.h>
__attribute__((noinline, weak)) void step(int number) {
  if (number == 2 || number == 3)
    throw number;
}
__attribute__((noinline, weak)) int run(int stage) {
  try {
    step(1);
    stage += 1;
    step(2);
  } catch (...) {
    try {
      step(3);
      stage *= 3;
      step(4);
    } catch (int) {
      return stage;
    }
  }
  return 0;
}
int main() { printf("failed at %d\n", run(10)); }
