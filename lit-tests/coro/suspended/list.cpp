// coro-list groups 100,000 coroutines, and a chain of any depth is no trouble.
// RUN: %support
// RUN: %build -O2 %s -pthread -o %t && %debug %s %t

#include "tasks.h"
#include <thread>

struct Plain {
  std::coroutine_handle<> continuation;
  void link(std::coroutine_handle<> awaiting, std::coroutine_handle<>) {
    continuation = awaiting;
  }
};
void *volatile parked;

[[gnu::noinline]] Linked<Plain> read() { co_await Park{parked}; }

Linked<Plain> session(bool is_late) {
  if (is_late)
    co_await read();
  co_await read();
}

Linked<Plain> nested(int depth) {
  co_await (depth ? nested(depth - 1) : read());
}

// COMMAND: coro-list
// CHECK:      {{^}}30000 coroutines at 0x{{.*}}, ...:
// CHECK-NEXT: #0 read at {{.*}}list.cpp:16
// CHECK-NEXT: #1 session at {{.*}}list.cpp:21
// CHECK:      {{^}}15000 coroutines at
// CHECK-NEXT: #0 read at
// CHECK-NEXT: #1 session at {{.*}}list.cpp:20
// CHECK:      {{^}}1 coroutine at
// CHECK:      #39 nested at
// CHECK-NEXT: note: there is more
// CHECK:      {{^}}100000 suspended coroutines in all
// COMMAND: coro-backtrace parked
// CHECK:      #9999 nested at
// CHECK-NOT:  #10000

int main() {
  std::thread([] {
    for (int count = 0; count < 15000; count++)
      session(true).handle.resume();
  }).join();
  for (int count = 0; count < 30000; count++)
    session(false).handle.resume();
  nested(9998).handle.resume();
  probe();
}
