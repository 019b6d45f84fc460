// A coroutine out of which an exception comes. It prints "1 2 failed".
#include <coroutine>
#include <cstdio>
#include <exception>
#include <string>

struct Numbers {
  struct promise_type {
    int value;
    bool failed = false;
    Numbers get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int number) {
      value = number;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { failed = true; }
  };
  std::coroutine_handle<promise_type> handle;
};

Numbers parse() {
  for (auto text : {"1", "2", "x"})
    co_yield std::stoi(text);
}

int main() {
  auto handle = parse().handle;
  for (handle.resume(); !handle.done(); handle.resume())
    printf("%d ", handle.promise().value);
  puts(handle.promise().failed ? "failed" : "finished");
  handle.destroy();
}
