// A store to one field neither hides the others nor leaves its old value
// showing.
// RUN: %probes %s --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code

#include "support.h"
#include <string>

struct Pair {
  int first, second;
};

Task from_earlier_block() {
  Pair pair{0, 0};
  co_await Tick{};
  int two = in(2);
  if (in(1))
    out(1);
  pair.first = two;
  // EXPECT: pair.second=0
  // GONE: pair.first=2
  probe();
  co_return 0;
}

Task on_the_stack() {
  try {
    co_await Tick{};
    std::string name = "fiber";
    // EXPECT: name._M_dataplus._M_p[0]=102 name._M_string_length=5
    probe();
    touch(&name);
  } catch (...) {
  }
  co_return 0;
}

Task in_the_frame() {
  std::string name = "fiber";
  touch(&name);
  co_await Tick{};
  // EXPECT: name._M_dataplus._M_p[4]=114 name._M_string_length=5
  probe();
  touch(&name);
  co_return 0;
}

int main() {
  from_earlier_block().run();
  on_the_stack().run();
  in_the_frame().run();
}
