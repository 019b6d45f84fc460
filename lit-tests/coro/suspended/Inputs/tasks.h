// A task type that takes its promise's other fields from a base class, so that
// a test can keep the continuation wherever it likes.
#pragma once
#include "support.h"

// Suspends for good, and leaves the frame's address for the debugger.
struct Park {
  void *volatile &frame;
  bool await_ready() noexcept { return false; }
  void await_suspend(std::coroutine_handle<> self) { frame = self.address(); }
  int await_resume() noexcept { return in(1); }
};

template <typename Links> struct Linked {
  struct promise_type : Links {
    promise_type() {}
    Linked get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int) noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept {}
  };
  using Handle = std::coroutine_handle<promise_type>;

  Handle handle;
  bool await_ready() noexcept { return false; }
  std::coroutine_handle<> await_suspend(Handle awaiting) noexcept {
    handle.promise().link(awaiting, handle);
    return handle;
  }
  void await_resume() noexcept {}
};
