// In gdb's non-stop mode too, a step ends with the coroutine's thread selected.
// RUN: %support
// RUN: %build -O2 %s -o %t
// RUN: gdb -nx -batch %t -x %tree/share/wasmlower/coro_frame.py \
// RUN:   -ex 'set non-stop on' -ex 'break probe_at' -ex run \
// RUN:   -ex coro-next -ex thread | FileCheck %s

#include "support.h"
#include <thread>

struct Moves : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) {
    std::thread([self] { self.resume(); }).join();
  }
};

[[gnu::noinline]] Task moves(int id) {
  probe(), co_await Moves{};
  touch(&id);
  // CHECK: #0 {{.*}}moves{{.*}}next_non_stop.cpp:[[#@LINE-1]]
  // CHECK: Current thread is 2
  co_return id;
}

int main() { moves(in(1)).h.resume(); }
