// A variable-length array inside a try block is left by an exception on every
// pass of a loop.
// RUN: %agree %s | FileCheck %s
// CHECK: stack drift 9728

#include <stdint.h>
#include <stdio.h>
static volatile int size = 512;
static uintptr_t first, last;
__attribute__((noinline, weak)) void use(char *p) {
  last = (uintptr_t)p;
  if (!first)
    first = last;
  throw 1;
}
int main() {
  for (int i = 0; i < 20; i++) {
    try {
      char line[size];
      use(line);
    } catch (int) {
    }
  }
  printf("stack drift %lu\n", (unsigned long)(first - last));
  return 0;
}
