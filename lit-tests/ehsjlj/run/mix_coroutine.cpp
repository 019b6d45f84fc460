// setjmp and longjmp between two suspension points of a C++20 coroutine.
// RUN: %agree %s --flags=-std=c++20 | FileCheck %s
// CHECK: back 4
// CHECK-NEXT: done

#include <coroutine>
#include <setjmp.h>
#include <stdio.h>
struct Task {
  struct promise_type {
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { puts("unhandled"); }
  };
  std::coroutine_handle<promise_type> h;
};
static jmp_buf env;
__attribute__((noinline, weak)) void go() { longjmp(env, 1); }
Task run(int n) {
  co_await std::suspend_always{};
  if (setjmp(env))
    printf("back %d\n", n);
  else
    go();
  co_await std::suspend_always{};
  puts("done");
}
int main() {
  Task t = run(4);
  while (!t.h.done())
    t.h.resume();
  t.h.destroy();
  return 0;
}
