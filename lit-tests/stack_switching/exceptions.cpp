// Each fiber has its own exceptions, and a constructor may switch.
// RUN: %agree %s --modes portable-fibers | FileCheck %s
// RUN: %agree %s --modes portable-fibers --at-link --levels 0,2
// CHECK: 0 unwinds 1
// CHECK: 2 caught 2, then stoi
#include "Inputs/turns.h"

#include <functional>
#include <stdexcept>
#include <string>

struct Noisy {
  int id;
  virtual void wait() noexcept { pass(); }
  virtual ~Noisy() {
    pass();
    printf("%d unwinds %d\n", id, std::uncaught_exceptions());
  }
};

[[gnu::noinline]] static void fail(int id, Noisy *volatile other) {
  Noisy noisy;
  noisy.id = id;
  (other ?: &noisy)->wait();
  throw id;
}

static void play(int id) {
  const std::function<void()> rethrow = [] { pass(), throw; };
  try {
    try {
      fail(id, nullptr);
    } catch (...) {
      rethrow();
    }
  } catch (int thrown) {
    try {
      pass();
      (void)std::stoi("none");
    } catch (const std::invalid_argument &error) {
      pass();
      printf("%d caught %d, then %.4s\n", id, thrown, error.what());
    }
  }
}

const int before_main = (take_turns(play), 0);

int main() { take_turns(play); }
