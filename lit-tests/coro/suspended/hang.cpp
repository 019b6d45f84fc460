// coro-list passes through joins, puts the stuck first, and takes a filter.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t

#include "tasks.h"

using Any = std::coroutine_handle<>;
struct Plain {
  Any continuation;
  void link(Any awaiting, Any) { continuation = awaiting; }
};
using Child = Linked<Plain>;
void *volatile parked;

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

struct Counter {
  int left;
  Any waiter;
};

struct ByAnyone : std::suspend_always {
  Child child;
  Any await_suspend(Any self) {
    child.handle.promise().continuation = self;
    return child.handle;
  }
};

[[gnu::noinline]] Child replica() { co_await Park{parked}; }

[[gnu::noinline]] Detached watch(Counter *counter) {
  co_await ByAnyone{{}, replica()};
  if (--counter->left == 0)
    counter->waiter.resume();
}

struct Join : std::suspend_always {
  Counter counter;
  void await_suspend(Any self) { counter = {1, self}, watch(&counter); }
};

struct Wait : std::suspend_always {
  Counter *counter;
  void await_suspend(Any self) { counter->waiter = self, watch(counter); }
};

[[gnu::noinline]] Child quorum() { co_await Join{}; }
[[gnu::noinline]] Child sharer() { co_await Wait{{}, new Counter{1}}; }
[[gnu::noinline]] Child served() { co_yield 1; }

// COMMAND: coro-list
// CHECK:      #2 quorum at
// CHECK:      {{^}}5 coroutines at
// CHECK-NEXT: #0 served at
// CHECK-EMPTY:
// CHECK-NEXT: 11 suspended coroutines in all

// COMMAND: coro-list -full quor.m at
// CHECK:      1 coroutine at
// CHECK-NEXT: #0 replica at
// CHECK:      #1 watch at
// CHECK:      #2 quorum at
// CHECK:      awaits {{.*}}Join
// CHECK-NOT:  coroutine at
// CHECK:      note: the pattern leaves out 3 groups

// COMMAND: coro-backtrace parked
// CHECK:      #0 replica at
// CHECK-NEXT: #1 watch at
// CHECK-NEXT: note: this may be cut short: `sharer` at {{.*}} waits on an object that `watch` was given

// COMMAND: coro-list -json served
// CHECK:      {{^}}{
// CHECK-NEXT: "suspended": 11,
// CHECK-COUNT-5: {{^ *}}"0x{{[0-9a-f]+}}"
// CHECK:      "state": "yield",
// CHECK:      "function": "served",
// CHECK:      "is_cycle": false,

// COMMAND: coro-list (
// CHECK:      is not a regular expression
// COMMAND: coro-list -ful
// CHECK:      usage: coro-list

int main() {
  for (int count = 0; count < 5; count++)
    served().handle.resume();
  quorum().handle.resume();
  sharer().handle.resume();
  probe();
}
