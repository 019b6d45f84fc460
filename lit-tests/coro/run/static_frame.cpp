// The frame is in static storage, so that its address is a constant.
// RUN: %probes %s --flags='-O2 -fpass-plugin=%plugin -Xclang -llvm-verify-each' --at-least 100 --same-code

#include "support.h"

alignas(16) char storage[256];

struct Blinker {
  struct promise_type {
    static void *operator new(decltype(sizeof 0)) { return storage; }
    static void operator delete(void *) {}
    Blinker get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

Blinker blink() {
  int count = 3;
  touch(&count);
  co_await Tick{};
  // EXPECT: count=3
  probe();
  touch(&count);
  co_await Tick{};
}

int main() {
  blink();
  drain();
}
