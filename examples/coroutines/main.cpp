// Stop in `audit`, go up to the coroutine, and print its variables.
#include <coroutine>
#include <cstdio>
#include <exception>

struct Task {
  struct promise_type {
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  std::coroutine_handle<promise_type> handle;
};

[[gnu::noinline]] void audit() { std::puts("audited"); }

[[gnu::noinline]] Task account(int balance, int fee) {
  co_await std::suspend_always{};
  balance -= fee;
  co_await std::suspend_always{};
  audit();
  std::printf("%d left after a fee of %d\n", balance, fee);
}

int main() {
  Task task = account(1000, 25);
  while (!task.handle.done())
    task.handle.resume();
  task.handle.destroy();
}
