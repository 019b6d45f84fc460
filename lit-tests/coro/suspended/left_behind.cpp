// A coroutine has gone on and suspended again, while an earlier call of it is
// still on the stack, in an `await_suspend`.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t
// RUN: %build -O0 %s -o %t && %debug %s %t

#include "tasks.h"

struct AtOnce : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) {
    self.resume();
    touch(nullptr);
  }
};

[[gnu::noinline]] Task inner() {
  probe();
  co_return in(1);
}

[[gnu::noinline]] Task outer(int stage) {
  co_await AtOnce{};
  stage = in(stage + 1);
  // COMMAND: coro-backtrace -full
  // CHECK: #0 inner at
  // CHECK: #1 outer at {{.*}}left_behind.cpp:[[@LINE+2]]
  // CHECK: stage = 2
  int result = co_await inner();
  co_return result + stage;
}

int main() { out(outer(in(1)).run()); }
