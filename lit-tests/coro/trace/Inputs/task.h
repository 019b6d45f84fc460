#pragma once
#include <coroutine>
#include <cstdio>
#include <dlfcn.h>
#include <exception>
#include <link.h>
#include <utility>
#include <wasmlower/async_trace.h>

struct Task {
  struct promise_type {
    std::coroutine_handle<> continuation = std::noop_coroutine();
    std::exception_ptr error;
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
    void return_void() {}
    void unhandled_exception() { error = std::current_exception(); }
  };

  std::coroutine_handle<promise_type> handle;
  ~Task() { handle ? handle.destroy() : void(); }
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiting) {
    handle.promise().continuation = awaiting;
    return handle;
  }
  void await_resume() {
    if (handle.promise().error)
      std::rethrow_exception(handle.promise().error);
  }
};

struct Park : std::suspend_always {
  std::coroutine_handle<> &place;
  void await_suspend(std::coroutine_handle<> self) { place = self; }
};

// For symbolize.py.
inline void print(const char *title, void **addresses, size_t count) {
  printf("%s\n", title);
  for (size_t i = 0; i < count; i++) {
    if (addresses[i] == WASMLOWER_ASYNC_CUT_SHORT) {
      printf("cut short\n");
      continue;
    }
    Dl_info file;
    link_map *object;
    dladdr1(addresses[i], &file, (void **)&object, RTLD_DL_LINKMAP);
    printf("\"%s\" %#lx\n", file.dli_fname,
           (size_t)addresses[i] - 1 - object->l_addr);
  }
  fflush(stdout);
}

[[gnu::always_inline]] inline void print_trace(const char *title) {
  void *addresses[64];
  print(title, addresses, wasmlower_async_backtrace(addresses, 64));
}
