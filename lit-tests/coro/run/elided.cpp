// A generator is inlined whole into its caller, and its frame dissolves into
// registers.
// RUN: %probes %s --debuggers gdb,lldb --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code
// RUN: llvm-nm %t/elided.o | not grep _Znwm

#include "support.h"

static Generator count_up(int limit, long step) {
  long total = in(5L);
  for (int i = 0; i < limit; i = in(i + 1)) {
    co_yield total;
    // EXPECT: limit=3 step=7 i=0 total=5
    // AGAIN: limit=3 step=7 i=1 total=12
    probe();
    total = in(total + step);
  }
}

int main() {
  Generator numbers = count_up(in(3), in(7L));
  for (numbers.h.resume(); !numbers.h.done(); numbers.h.resume())
    out(numbers.value());
}
