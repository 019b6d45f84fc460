// An older clang spells the promise and the end of a coroutine in
// another way. That decides whether an exception runs the ramp's cleanups.

// DEFINE: %{through} = %launcher --use=coroutines %older-clang --driver-mode=g++ --sysroot=/ -std=c++20 %s -o %t
// RUN: clang++ -std=c++20 %s -o %t && %t > %t.expected
// RUN: %{through} -O0 && %t | diff %t.expected -
// RUN: %{through} -O2 && %t | diff %t.expected -
// RUN: FileCheck %s < %t.expected
// CHECK: caught 2 with 1 alive
// CHECK-NEXT: %x = call i1 @llvm.coro.end(
// CHECK-NEXT: 0 alive

// RUN: gdb -batch -ex 'break report' -ex run -ex up -ex 'print doubled' %t \
// RUN:   | FileCheck %s --check-prefix=GDB
// GDB: $1 = 2

#include <coroutine>
#include <cstdio>

static int alive;
struct Counted {
  Counted() { alive++; }
  Counted(const Counted &) { alive++; }
  ~Counted() { alive--; }
};

struct Task {
  struct promise_type {
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<> handle;
};

[[gnu::noinline]] void report() { asm volatile(""); }

[[gnu::noinline]] Task fail_later(Counted, int value) {
  int doubled = 2 * value;
  co_await std::suspend_always{};
  report();
  throw doubled;
}

int main(int count, char **) {
  Task task = fail_later({}, count);
  try {
    task.handle.resume();
  } catch (int thrown) {
    std::printf("caught %d with %d alive\n", thrown, alive);
  }
  task.handle.destroy();
  std::printf("  %%x = call i1 @llvm.coro.end(\n%d alive\n", alive);
}
