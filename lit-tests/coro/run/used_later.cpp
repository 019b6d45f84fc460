// Under coroutines.cfg, the debugger itself prints a floating-point result that
// the splitter computes again after the resume.
// RUN: %probes %s --flags='-O2 --config=%tree/share/wasmlower/coroutines.cfg' --at-least 100

#include "support.h"

[[gnu::noinline]] Task scales(double width, int count) {
  double half = width / 2, each = width / count;
  co_await Tick{};
  // EXPECT: half=3.5 each=1.75
  probe();
  out(half), out(each);
  co_return 0;
}

int main() { scales(in(7.0), in(4)).run(); }
