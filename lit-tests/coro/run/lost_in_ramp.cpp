// A parameter that has lost its value before the first suspend of one path does
// not get its old value back, though the frame holds that for another path.
// RUN: %probes %s --flags='-O2 -fpass-plugin=%plugin' --at-least 100

#include "support.h"

struct Eager {
  struct promise_type {
    Eager get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

[[gnu::noinline]] Eager splits(int count, const int *other) {
  if (other) {
    count = *other;
    co_await Tick{};
    // GONE: count=9
    probe();
  } else {
    out(1);
    co_await Tick{};
    // EXPECT: count=5
    probe();
    out(count);
  }
}

int main() {
  int other = in(9);
  splits(in(5), &other), splits(in(5), nullptr);
  drain();
}
