// A call inside a try block passes and receives a 128-bit vector by value.
// RUN: %agree %s --wasm-flags=-msimd128 | FileCheck %s
// CHECK: 2 8
// CHECK-NEXT: caught

#include <stdio.h>
typedef int v4 __attribute__((vector_size(16)));
__attribute__((noinline, weak)) v4 twice(v4 v) {
  if (v[0] < 0)
    throw 1;
  return v + v;
}
int main() {
  try {
    v4 r = twice(v4{1, 2, 3, 4});
    printf("%d %d\n", r[0], r[3]);
    twice(-r);
  } catch (int) {
    puts("caught");
  }
  return 0;
}
