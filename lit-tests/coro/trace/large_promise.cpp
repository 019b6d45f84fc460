// The continuation may follow a large result. If none is found, the trace says
// that it may be cut.
// RUN: %traced -O2 %s -o %t && %t | %symbolize | FileCheck %s

#include "task.h"

struct Large {
  struct promise_type {
    char result[2000];
    std::coroutine_handle<> continuation;
    promise_type() {}
    Large get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
  bool await_ready() { return false; }
  void await_resume() {}
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiting) {
    handle.promise().continuation = awaiting;
    return handle;
  }
};

// CHECK:      print_trace at
// CHECK-NEXT: outer at large_promise.cpp
// CHECK-NEXT: cut short
Large inner() {
  print_trace("trace");
  co_return;
}
Large outer() { co_await inner(); }
int main() { outer().handle.resume(); }
