// A program lists its suspended coroutines, and none that is running, has
// finished or is gone.
// RUN: %traced -O2 %s -o %t && %t | %symbolize | FileCheck %s
// RUN: %traced -O0 %s -o %t && %t | %symbolize | FileCheck %s

#include "task.h"
#include <cassert>
#include <cerrno>
#include <cstdint>
#include <deque>
#include <sys/resource.h>

std::coroutine_handle<> parked;

size_t count() { return wasmlower_async_suspended(nullptr, 0); }

void print_from(const char *title, void *frame) {
  void *addresses[8];
  print(title, addresses, wasmlower_async_backtrace_of(frame, addresses, 8));
}

// CHECK:      parked
// CHECK-NEXT: inner at suspended.cpp:[[#@LINE+4]]:
// CHECK-NEXT: outer at suspended.cpp:[[#@LINE+7]]:
// CHECK-NOT:  {{ at }}
Task inner() {
  co_await Park{{}, parked};
  assert(count() == 1);
}

Task outer() { co_await inner(); }

Task nested(int depth) { co_await (depth ? nested(depth - 1) : inner()); }

// CHECK:     finished
// CHECK-NOT: {{ at }}
// CHECK:     orphan
// CHECK-NEXT: inner at
// CHECK-NOT: {{ at }}
// CHECK:     no descriptors
// CHECK-NEXT: cut short
int main() {
  {
    Task task = outer();
    assert(count() == 1);
    task.handle.resume();
    void *frames[2];
    assert(wasmlower_async_suspended(frames, 2) == 2 && frames[0] != frames[1]);
    assert(wasmlower_async_awaiter(parked.address()) == task.handle.address());
    assert(!wasmlower_async_awaiter(task.handle.address()));
    print_from("parked", parked.address());
    parked.resume();
    assert(count() == 0);
    print_from("finished", task.handle.address());
  }
  {
    // Its promise still has the handle of an awaiter that has been destroyed.
    Task child = inner();
    [](Task &child) -> Task { co_await child; }(child).handle.resume();
    assert(count() == 1 && !wasmlower_async_awaiter(child.handle.address()));
    print_from("orphan", child.handle.address());
  }
  {
    std::deque<Task> many(100'000);
    for (Task &task : many) {
      Task made = inner();
      task.handle = std::exchange(made.handle, {});
    }
    assert(count() == 100'000);
  }
  assert(count() == 0);

  Task deep = nested(1000);
  deep.handle.resume();
  static void *addresses[2000];
  errno = EDOM;
  assert(wasmlower_async_backtrace_of(parked.address(), addresses, 2000) ==
         1002);
  assert(wasmlower_async_backtrace_of(parked.address(), addresses, 7) == 7);
  assert(wasmlower_async_backtrace_of((void *)8, addresses, 7) == 0 &&
         errno == EDOM);

  rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 0;
  setrlimit(RLIMIT_NOFILE, &limit);
  assert(count() == SIZE_MAX);
  print_from("no descriptors", parked.address());
}
