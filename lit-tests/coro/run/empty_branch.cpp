// The optimiser deletes a branch that only assigns to a dead variable. The
// frame still has the old value.
// RUN: %probes %s --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code

#include "support.h"

Task task(int fresh) {
  int value = in(3);
  co_await Tick{};
  // EXPECT: value=3
  probe();
  if (in(value) != 3) {
    out(1);
    co_await Tick{};
  } else {
    value = fresh;
  }
  co_await Tick{};
  // EXPECT: fresh=8
  // GONE: value=8
  probe();
  out(fresh);
  co_return 0;
}

int main() { task(in(8)).run(); }
