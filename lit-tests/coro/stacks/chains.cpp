// A backtrace has no awaiter that is running or only guessed, and a long chain
// neither delays it nor buries the real frames.
// RUN: %support
// RUN: %build -O2 %s -o %t && %console %s %t

#include "support.h"
#include <thread>

[[gnu::noinline]] Task nest(int depth) {
  if (depth == 0)
    probe();
  else
    co_await nest(depth - 1);
  co_return in(depth);
}
// COMMAND: bt
// GDB: [awaiter 1] nest (depth=1)
// GDB: [awaiter 100] nest (depth=100)
// GDB-NEXT: [9880 more awaiters: see coro-backtrace]
// GDB: [awaiter 10000] nest (depth=10000)
// CHECK: main
// LLDB: [awaiter 100] nest(depth=100)
// LLDB-NEXT: [9880 more awaiters: see coro-backtrace]
// LLDB: [awaiter 10000] nest(depth=10000)
// LLDB-COMMAND: script print([f.GetValueForVariablePath("depth").signed for f in lldb.thread][-3:])
// LLDB: [9998, 9999, 10000]
// COMMAND: coro-print 5000 depth
// CHECK: {{^}}5000
// COMMAND: continue

[[gnu::noinline]] Task child() {
  co_await std::suspend_always{};
  probe();
  co_await std::suspend_always{};
  co_return 0;
}

// It stops waiting for its child, as after a timeout. Its frame still looks as
// if it waited while it runs, and then it waits for something else.
[[gnu::noinline]] Task impatient(Task &task, bool is_running) {
  struct Waits : std::suspend_always {
    std::coroutine_handle<Task::promise_type> child;
    void await_suspend(std::coroutine_handle<> self) {
      child.promise().parent = self, touch(this);
    }
  };
  co_await Waits{{}, task.h};
  if (is_running)
    std::thread([&] { task.h.resume(); }).join();
  co_await Tick{};
  co_return 0;
}
// COMMAND: bt
// CHECK: probe_at
// CHECK-NOT: [awaiter
// CHECK: child
// CHECK-NOT: [awaiter
// COMMAND: continue
// COMMAND: bt
// CHECK: [further awaiters are uncertain: see coro-backtrace]
// CHECK-NOT: [awaiter

int main() {
  nest(in(10000)).run();
  for (bool is_running : {true, false}) {
    Task first = child(), second = impatient(first, in(is_running));
    first.h.resume(), second.h.resume(), second.h.resume();
    if (!is_running)
      first.h.resume();
  }
}
