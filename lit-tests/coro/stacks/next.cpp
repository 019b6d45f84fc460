// coro-next stops in the same instance. Each case calls probe() in the one to
// step in, which has the id 2, and `coro-backtrace -full` shows where it stops.
// RUN: %support
// RUN: %build -O2 %s -o %t && %console %s %t
// RUN: %build -O0 %s -o %t && %console %s %t

#include "support.h"
#include <thread>

struct Ready : std::suspend_never {};
struct Declines : std::suspend_always {
  bool await_suspend(std::coroutine_handle<>) { return in(0); }
};
struct Fails : Tick {
  void await_resume() {
    if (in(1))
      throw 1;
  }
};
struct Moves : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) {
    std::thread([self] { self.resume(); }).join();
  }
};

[[gnu::noinline]] void probe_if(int id) {
  if (id == 2)
    probe();
  touch(nullptr);
}

// The others reach each line first.
[[gnu::noinline]] Task siblings(int id) {
  probe_if(id), co_await Tick{};
  in(1), co_await Ready{};
  in(2), co_await Declines{};
  in(3), co_await Moves{};
  try {
    in(4), co_await Fails{};
    out(-1);
  } catch (int) {
    in(5);
  }
  touch(&id);
  co_return id;
}
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 siblings at {{.*}}next.cpp:35
// CHECK: id = 2
// COMMAND: coro-next
// COMMAND: coro-backtrace
// CHECK: {{^}}#0 siblings at {{.*}}next.cpp:36
// COMMAND: coro-next
// COMMAND: coro-backtrace
// CHECK: {{^}}#0 siblings at {{.*}}next.cpp:37
// COMMAND: coro-next
// GDB-COMMAND: thread
// LLDB-COMMAND: script print("Current thread is", lldb.thread.idx)
// COMMAND: p id + 100
// CHECK: Current thread is {{[2-9]}}
// CHECK: {{ 102$}}
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 siblings at {{.*}}next.cpp:{{4[126]}}
// CHECK: id = 2
// COMMAND: continue

struct Caught {
  struct promise_type : Task::promise_type {
    Caught get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    struct Final : std::suspend_always {
      std::coroutine_handle<> next;
      auto await_suspend(std::coroutine_handle<>) noexcept { return next; }
    };
    Final final_suspend() noexcept { return {{}, parent}; }
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> child;
  bool await_ready() { return false; }
  auto await_suspend(std::coroutine_handle<> parent) {
    return child.promise().parent = parent, child;
  }
  void await_resume() {}
};

// clang-format off
[[gnu::noinline]] Caught ends(int id) {
  probe_if(id), co_await Fails{}; co_return id; }
// clang-format on

[[gnu::noinline]] Task awaits(int id) {
  co_await ends(id);
  out(id);
  touch(&id);
  co_return id;
}
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: `ends` has finished
// CHECK: {{^}}#0 awaits at {{.*}}next.cpp:[[#@LINE-7]]
// CHECK: id = 2
// COMMAND: continue

// Another takes the place of this one, and goes on to the next line.
[[gnu::noinline]] Task cancelled(int id) {
  probe_if(id), co_await std::suspend_always{};
  out(id);
  co_return id;
}
// COMMAND: coro-next
// COMMAND: bt
// CHECK: `cancelled` is being destroyed
// CHECK: cancel_one
// COMMAND: continue

[[gnu::noinline]] void cancel_one() {
  for (int id : {2, 3}) {
    Task task = cancelled(id);
    task.h.resume();
    if (id == 3)
      task.h.resume();
  }
}

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

// It starts in the function that creates it, and frees its own frame.
// clang-format off
[[gnu::noinline]] Detached eager(int id) {
  probe_if(id), co_await Tick{};
  out(id), touch(&id); }
// clang-format on
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 eager at {{.*}}next.cpp:[[#@LINE-4]]
// CHECK: id = 2
// COMMAND: coro-next
// CHECK: `eager` has finished

// The optimiser inlines this into the function that resumes it.
static Generator counts(int id) {
  probe_if(id), co_yield id;
  touch(&id);
  co_yield 0;
}
// COMMAND: continue
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 counts at {{.*}}next.cpp:[[#@LINE-6]]
// CHECK: id = 2

[[gnu::noinline]] void count_twice() {
  Generator first = counts(in(1)), second = counts(in(2));
  first.h.resume(), second.h.resume(), first.h.resume(), second.h.resume();
}

// From before there is a frame.
[[gnu::noinline]] Task lazy(int id) {
  out(id);
  co_await Tick{};
  out(id);
  co_return id;
}
// GDB-COMMAND: tbreak *'lazy(int)'
// LLDB-COMMAND: breakpoint set -o true -K false -n _Z4lazyi
// COMMAND: continue
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 lazy at {{.*}}next.cpp:[[#@LINE-10]]
// CHECK: id = 2

// A breakpoint of the user's ends the step, and so does the program's exit.
// COMMAND: coro-next
// COMMAND: coro-next
// COMMAND: bt 2
// CHECK: #1{{.*}}interrupts
// COMMAND: continue
// COMMAND: coro-next
// CHECK: exited
[[gnu::noinline]] void interrupts() { probe(), touch(nullptr); }
[[gnu::noinline]] Detached forgotten() {
  probe(), co_await Tick{};
  out(-1);
}

// GDB-COMMAND: python print("left:", "next.cpp" in gdb.execute("maint info breakpoints", to_string=True))
// GDB-COMMAND: maint info breakpoints
// GDB: left: False
// GDB-NOT: watchpoint
// LLDB-COMMAND: script print("left:", lldb.target.num_breakpoints, lldb.target.num_watchpoints)
// LLDB-COMMAND: target stop-hook list
// LLDB: left: 1 0
// LLDB-NOT: StepHook

void run_three(Task (*make)(int)) {
  Task tasks[] = {make(1), make(2), make(3)};
  for (Task &task : tasks)
    enqueue(task.h);
  drain();
}

int main() {
  run_three(siblings);
  run_three(awaits);
  cancel_one();
  eager(1), eager(2), eager(3), drain();
  count_twice();
  Task second = lazy(2), first = lazy(1);
  first.h.resume(), second.h.resume();
  interrupts();
  drain();
  forgotten();
}
