// Integers and floats wider than a Wasm value, and variable arguments, cross a
// wrapper unchanged.
// RUN: %agree %s --plain | FileCheck %s
// CHECK: 123456789abcdef0 fedcba9876543210
// CHECK-NEXT: 1 ffffffffffffffff 2.5 -3
// CHECK-NEXT: caught 1

#include <stdio.h>
using Wide = unsigned __int128;
__attribute__((noinline, weak)) Wide swap_halves(Wide value) {
  if (!value)
    throw 1;
  return value << 64 | value >> 64;
}
__attribute__((noinline, weak)) long double twice(long double value) {
  if (!value)
    throw 2;
  return value * 2;
}
__attribute__((noinline, weak)) signed char negate(signed char value) {
  if (!value)
    throw 3;
  return -value;
}
int (*volatile print)(const char *, ...) = printf;
int main() {
  try {
    Wide value =
        swap_halves(Wide(0xfedcba9876543210) << 64 | 0x123456789abcdef0);
    print("%llx %llx\n", (unsigned long long)(value >> 64),
          (unsigned long long)value);
    print("%d %llx %g %d\n",
          twice(0x1.0000000000001p-2000L) == 0x1.0000000000001p-1999L, ~0ull,
          2.5, negate(3));
    swap_halves(0);
  } catch (int code) {
    printf("caught %d\n", code);
  }
}
