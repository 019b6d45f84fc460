// An array is right where its store has been moved out of a loop, and beside
// one that was deleted.
// RUN: %probes %s --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code

#include "support.h"

Task sunk() {
  int sums[4] = {in(10), in(20), in(30), in(40)};
  co_await Tick{};
  for (int i = 0; i < in(3); i++) {
    sums[0] += in(i + 1);
    // EXPECT: sums[0]=11 sums[2]=30
    // AGAIN: sums[0]=13 sums[2]=30
    probe();
  }
  co_await Tick{};
  // EXPECT: sums[0]=16
  probe();
  co_return sums[in(0)];
}

Task overwritten() {
  int values[4] = {in(1), in(2), in(3), in(4)};
  co_await Tick{};
  values[0] = in(5);
  // EXPECT: values[2]=3
  // GONE: values[0]=5
  probe();
  values[0] = in(6);
  co_await Tick{};
  co_return values[in(0)];
}

int main() {
  out(sunk().run());
  out(overwritten().run());
}
