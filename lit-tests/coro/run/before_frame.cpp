// The pad that terminates a noexcept coroutine may run before it has a frame.
// RUN: %probes %s --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code

#include "support.h"

[[gnu::weak]] void may_throw(int) {}

Task report(bool verbose) noexcept {
  may_throw(1);
  co_await Tick{};
  // EXPECT: verbose=1
  probe();
  if (verbose)
    may_throw(2);
  co_return 0;
}

int main() { report(in(1)).run(); }
