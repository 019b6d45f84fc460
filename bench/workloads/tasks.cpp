// A loop that does nothing but call a task and await it.
#include <coroutine>
#include <cstdio>
#include <cstdlib>

struct Task {
  struct promise_type {
    std::coroutine_handle<> continuation = std::noop_coroutine();
    long value = 0;
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    struct Final : std::suspend_always {
      auto await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().continuation;
      }
    };
    Final final_suspend() noexcept { return {}; }
    void return_value(long result) { value = result; }
    void unhandled_exception() { abort(); }
  };

  std::coroutine_handle<promise_type> handle;
  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiting) {
    handle.promise().continuation = awaiting;
    return handle;
  }
  long await_resume() { return handle.promise().value; }
};

Task triple(long number) { co_return 3 * number; }

Task sum(long count) {
  long total = 0;
  for (long number = 0; number < count; number++)
    total += co_await triple(number);
  co_return total;
}

int main(int, char **words) {
  Task task = sum(atol(words[1]));
  task.handle.resume();
  printf("%ld\n", task.await_resume());
}
