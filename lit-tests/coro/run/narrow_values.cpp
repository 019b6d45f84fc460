// Only some bits of a narrow value's register are defined, and a wide value
// does not fit DWARF's stack.
// RUN: %probes %s --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code
// RUN: llvm-dwarfdump %t/narrow_values | not grep 'DW_OP_deref_size 0x[1-9].'

#include "support.h"

Task parity() {
  co_await Tick{};
  int bits = in(0x60);
  bool odd = bits & 1;
  // EXPECT: odd=0
  probe();
  out(odd);
  co_return 0;
}

// Twice as wide as an address.
#ifdef __SIZEOF_INT128__
using Wide = __int128;
#else
using Wide = long long;
#endif

static volatile Wide source = 40;

Task wide() {
  Wide big = source;
  co_await Tick{};
  long low = big;
  // GONE: low=40
  probe();
  source = big;
  co_return 0;
}

int main() {
  parity().run();
  wide().run();
}
