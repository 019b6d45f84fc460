// An exception leaves a coroutine, and a handler in one spans a suspend.
// RUN: %agree %s --modes portable-eh --flags=-std=c++20 | FileCheck %s
// RUN: %agree %s --modes portable-eh --flags=-std=c++20 --wasm-flags=-mtail-call --levels 2
#include <coroutine>
#include <cstdio>
#include <exception>

struct Task {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct Finish : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept {
      return self.promise().waiting;
    }
  };
  struct promise_type {
    std::coroutine_handle<> waiting;
    std::exception_ptr error;
    Task get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Finish final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {
      if (!waiting)
        throw;
      error = std::current_exception();
    }
  };

  Handle handle;
  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> waiting) {
    handle.promise().waiting = waiting;
    return handle;
  }
  void await_resume() { std::rethrow_exception(handle.promise().error); }
};

struct Local {
  const char *name;
  ~Local() { printf("~%s\n", name); }
};

Task inner() {
  Local local{"inner"};
  throw 1;
  co_return;
}

Task outer() {
  Local local{"outer"};
  try {
    co_await inner();
  } catch (int code) {
    printf("awaited %d\n", code);
  }
  co_await std::suspend_always();
  throw 2;
}

// CHECK: ~inner
// CHECK: awaited 1
// CHECK: ~outer
// CHECK: resumed 2
int main() {
  Task task = outer();
  try {
    task.handle.resume();
    task.handle.resume();
  } catch (int code) {
    printf("resumed %d\n", code);
  }
}
