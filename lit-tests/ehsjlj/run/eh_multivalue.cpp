// A call inside a try block returns two values under the multivalue ABI.
// RUN: %agree %s --wasm-flags='-mmultivalue -Xclang -target-abi -Xclang experimental-mv' | FileCheck %s
// CHECK: 3 2
// CHECK-NEXT: caught

#include <stdio.h>
struct Pair {
  int q, r;
};
__attribute__((noinline, weak)) Pair divide(int a, int b) {
  if (!b)
    throw 1;
  return {a / b, a % b};
}
int main() {
  try {
    Pair p = divide(17, 5);
    printf("%d %d\n", p.q, p.r);
    divide(1, 0);
  } catch (int) {
    puts("caught");
  }
  return 0;
}
