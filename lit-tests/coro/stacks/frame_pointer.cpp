// A caller's frame is known when the call has overwritten the register that
// held its address, and after its last use.
// RUN: clang++ -std=c++20 -O2 --config=%tree/share/wasmlower/coroutines.cfg -I"%S/../trace/Inputs" %s -o %t
// RUN: gdb -nx -batch -iex 'set auto-load safe-path /' -ex 'break stop' -ex run -ex bt -ex continue -ex bt %t \
// RUN:   | FileCheck %s

#include "task.h"
#include <ctime>

extern "C" [[gnu::noinline]] void stop(long now) {
  asm volatile("" ::"r"(now) : "memory");
}
[[gnu::noinline]] void work() {
  stop(time(nullptr));
  asm volatile("");
}
volatile int last;

// CHECK:      inner{{.*}} (id=8)
// CHECK-NEXT: [awaiter 1] outer
// CHECK:      inner{{.*}} (id=
// CHECK-NEXT: [awaiter 1] outer
struct Declines : std::suspend_always {
  bool await_suspend(std::coroutine_handle<>) { return last; }
};

[[gnu::noinline]] Task inner(int id) {
  co_await Declines{};
  work();
  last = id;
  work();
  __builtin_trap();
}

[[gnu::noinline]] Task outer(int id) { co_await inner(id); }

int main(int count, char **) { outer(count + 7).handle.resume(); }
