// coro-print numbers the awaiters as the backtrace does, though it looks more
// closely, and so may find that one of them has been freed.
// RUN: %support
// RUN: %native --driver-mode=g++ -std=c++20 -g -O0 -I"%S/../run/Inputs" \
// RUN:   %t.support.o %s -o %t && %console %s %t

#include "support.h"

[[gnu::noinline]] Task orphan() {
  probe();
  co_await std::suspend_always{};
  co_return 0;
}

// glibc returns so large a frame to the end of the heap without writing to it.
[[gnu::noinline]] Task cancelled(Task &task, int id) {
  struct Waits : std::suspend_always {
    std::coroutine_handle<Task::promise_type> child;
    void await_suspend(std::coroutine_handle<> self) {
      child.promise().parent = self, touch(this);
    }
  };
  char large[2000];
  touch(large);
  co_await Waits{{}, task.h};
  touch(large);
  co_return id;
}

[[gnu::noinline]] Task resumes() {
  Task task = orphan();
  cancelled(task, in(1)).h.resume();
  task.h.resume();
  co_return 0;
}

[[gnu::noinline]] Task outer(int id) {
  co_await resumes();
  co_return id;
}
// COMMAND: bt
// CHECK: [awaiter 1, unconfirmed] cancelled
// CHECK: [awaiter 2{{.*}}] outer
// COMMAND: coro-print 1 id
// CHECK: has been destroyed
// COMMAND: coro-print 2 id
// CHECK: {{^}}2{{$}}

int main() { outer(in(2)).h.resume(); }
