// Captures, the promise, the frame, a handler, and a callee that is inlined
// after a resume.
// RUN: %probes %s --debuggers gdb,lldb --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code

#include "support.h"

static int scaled(int value, int factor) {
  // EXPECT: value=11 factor=3
  probe();
  return in(value)*factor;
}

Task handles(int code) {
  int tries = in(2);
  co_await Tick{};
  try {
    if (in(1))
      throw 1;
  } catch (int) {
    // EXPECT: code=9 tries=2
    probe();
  }
  co_return code + tries;
}

int main() {
  int captured = in(11);
  auto task = [captured](int factor) -> Task {
    co_await Tick{};
    // EXPECT: this->captured=11 factor=3 __promise.tag=4242 __coro_frame.factor=3
    probe();
    co_return scaled(captured, factor);
  };
  out(task(in(3)).run());
  out(handles(in(9)).run());
}
