// A coroutine that was given a temporary awaiter has been started for it. One
// that was given a variable may be anyone, even if an inner name hides that.
// RUN: %support
// RUN: %build -O0 %s -o %t && %console %s %t
// RUN: %build -O2 %s -o %t && %console %s %t

#include "support.h"

struct Event : std::suspend_always {
  Task (*setter)(Event &);
  std::coroutine_handle<> waiter;
  void await_suspend(std::coroutine_handle<> self) {
    waiter = self, setter(*this).h.resume();
  }
};

[[gnu::noinline]] Task sets(Event &event) {
  probe();
  touch(&event);
  co_return 0;
}

[[gnu::noinline]] Task on_temporary() {
  co_await Event{{}, sets};
  co_return 0;
}
// COMMAND: coro-backtrace
// CHECK: {{^}}#0 sets
// CHECK: {{^}}#1 on_temporary

[[gnu::noinline]] Task on_hidden() {
  Event event{{}, sets}, *pointer = &event;
  {
    int event = in(1);
    co_await *pointer;
    touch(&event);
  }
  touch(&event);
  co_return 0;
}
// COMMAND: continue
// COMMAND: coro-backtrace
// CHECK: {{^}}#0 sets
// CHECK-NOT: {{^}}#1 on_hidden

int main() {
  on_temporary().h.resume();
  on_hidden().h.resume();
}
