// Traces are taken in signal handlers while other threads resume and destroy
// the same coroutines. Each is a part of the true chain, and none allocates.
// RUN: %traced -O2 %s -pthread -o %t && %t

#include "task.h"
#include <atomic>
#include <cassert>
#include <csignal>
#include <sys/time.h>
#include <thread>
#include <unistd.h>

extern "C" void *__libc_malloc(size_t);
thread_local volatile bool is_tracing;
extern "C" void *malloc(size_t size) {
  assert(!is_tracing);
  return __libc_malloc(size);
}

// The true chain, as it was seen with no other thread.
void *chain[3];
std::atomic<void *> newest;
std::atomic<int> whole;

struct Publish : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) { newest = self.address(); }
};

Task inner() { co_await Publish{}; }
Task middle() {
  // So large that `free` unmaps it.
  volatile char buffer[40 << 20];
  buffer[0] = 0;
  co_await inner();
  buffer[0] = buffer[0];
}
Task outer() { co_await middle(); }

void on_signal(int) {
  is_tracing = true;
  void *addresses[64];
  wasmlower_async_backtrace(addresses, 64);
  size_t count = wasmlower_async_backtrace_of(newest, addresses, 64);
  is_tracing = false;
  count -= count && addresses[count - 1] == WASMLOWER_ASYNC_CUT_SHORT;
  // The frame's memory may now hold a coroutine of another kind.
  if (count && addresses[0] == chain[0]) {
    assert(count <= 3);
    for (size_t i = 0; i < count; i++)
      assert(addresses[i] == chain[i]);
    whole += count == 3;
  }
}

int main() {
  {
    Task task = outer();
    task.handle.resume();
    assert(wasmlower_async_backtrace_of(newest, chain, 3) == 3);
  }
  signal(SIGALRM, on_signal);
  itimerval often = {{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &often, nullptr);
  auto work = [] {
    while (whole < 500) {
      Task task = outer();
      task.handle.resume();
      for (volatile int i = 0; i < 2000;)
        i = i + 1;
    }
  };
  std::jthread one(work), other(work);
  work();
}
