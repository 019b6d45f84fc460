// The ways in which libraries let one coroutine await another, and the things
// that look like that.
#pragma once
#include "probe.h"

#include <coroutine>
#include <cstdlib>
#include <deque>
#include <exception>
#include <thread>
#include <utility>
#include <vector>
#include <wasmlower/async_trace.h>

using Handle = std::coroutine_handle<>;

struct Scheduler {
  // The queue is in the object, as near to it as a continuation is to a shared
  // state.
  Handle queue[256];
  size_t first = 0, last = 0;
  Handle to_move;

  void post(Handle handle) { queue[last++ % 256] = handle; }
  Handle next() {
    return first == last ? std::noop_coroutine() : queue[first++ % 256];
  }
  void run() {
    while (first != last || to_move) {
      if (Handle moved = std::exchange(to_move, {})) {
        step(false);
        std::thread([moved] {
          step(true), moved.resume(), step(false);
        }).join();
        step(true);
      } else {
        next().resume();
      }
    }
  }
};
inline Scheduler scheduler;
inline size_t unfinished;

// At a probe, all but one of the coroutines that have not finished are
// suspended.
[[gnu::noinline]] inline void check() {
  step(false);
  if (wasmlower_async_suspended(nullptr, 0) != unfinished - 1)
    abort();
  probe();
}

struct Promise {
  Scheduler *own = &scheduler;
  bool is_finished = false;
  Promise() { unfinished++; }
  ~Promise() { unfinished -= !is_finished; }
  void finish() { is_finished = true, unfinished--; }
  void return_void() {}
  void unhandled_exception() { abort(); }
};

template <typename Then> struct Final : std::suspend_always {
  template <typename P>
  auto await_suspend(std::coroutine_handle<P> self) noexcept {
    self.promise().finish();
    return Then{}(self.promise());
  }
};

template <typename P> struct Owner {
  std::coroutine_handle<P> handle;
  Owner(std::coroutine_handle<P> handle) : handle(handle) {}
  Owner(Owner &&other) : handle(std::exchange(other.handle, {})) {}
  ~Owner() { handle ? handle.destroy() : void(); }
  bool await_ready() { return false; }
  void await_resume() {}
};

struct Counter {
  int left;
  Handle waiter;
};

// It starts when it is awaited, by symmetric transfer.
struct TaskPromise : Promise {
  Handle continuation = std::noop_coroutine();
  Counter *counter = nullptr;
  std::exception_ptr error;
  auto get_return_object() {
    return std::coroutine_handle<TaskPromise>::from_promise(*this);
  }
  std::suspend_always initial_suspend() { return {}; }
  struct Then {
    Handle operator()(TaskPromise &p) {
      return p.counter && --p.counter->left == 0 ? p.counter->waiter
                                                 : p.continuation;
    }
  };
  Final<Then> final_suspend() noexcept { return {}; }
  void unhandled_exception() { error = std::current_exception(); }
};
struct Task : Owner<TaskPromise> {
  using promise_type = TaskPromise;
  using Owner::Owner;
  Handle await_suspend(Handle awaiting) {
    handle.promise().continuation = awaiting;
    return handle;
  }
  void await_resume() {
    if (handle.promise().error)
      std::rethrow_exception(handle.promise().error);
  }
};

struct Named : std::suspend_always {
  Task &task;
  Handle await_suspend(Handle awaiting) { return task.await_suspend(awaiting); }
};
inline Named named(Task &task) { return {{}, task}; }

struct Nested : std::suspend_always {
  Task task;
  void await_suspend(Handle awaiting) { task.await_suspend(awaiting).resume(); }
};
inline Nested nested(Task task) { return {{}, std::move(task)}; }

struct Posted : std::suspend_always {
  Task task;
  bool await_suspend(Handle awaiting) {
    return scheduler.post(task.await_suspend(awaiting)), true;
  }
};
inline Posted posted(Task task) { return {{}, std::move(task)}; }

// As in stdexec, the continuation is an object that only poses as a frame.
struct Bridged : std::suspend_always {
  Task task;
  struct Imitation {
    void (*resume)(Imitation *) = [](Imitation *self) {
      scheduler.post(self->waiter);
    };
    void (*destroy)(Imitation *) = nullptr;
    Handle waiter;
  } imitation;
  Handle await_suspend(Handle awaiting) {
    imitation.waiter = awaiting;
    return task.await_suspend(Handle::from_address(&imitation));
  }
};
inline Bridged bridged(Task task) { return {{}, std::move(task)}; }

// The children report to a counter in the awaiter, which has them only on the
// heap.
struct All : std::suspend_always {
  std::vector<Task> tasks;
  Counter counter;
  void await_suspend(Handle awaiting) {
    counter = {int(tasks.size()), awaiting};
    for (Task &task : tasks)
      task.handle.promise().counter = &counter, scheduler.post(task.handle);
  }
};
inline All all(Task one, Task other) {
  All both;
  both.tasks.push_back(std::move(one)), both.tasks.push_back(std::move(other));
  return both;
}

// It starts at once, and has a list of awaiters.
struct EagerPromise : Promise {
  std::vector<Handle> waiting;
  auto get_return_object() {
    return std::coroutine_handle<EagerPromise>::from_promise(*this);
  }
  std::suspend_never initial_suspend() { return {}; }
  struct Then {
    void operator()(EagerPromise &p) {
      for (Handle waiter : std::exchange(p.waiting, {}))
        waiter.resume();
    }
  };
  Final<Then> final_suspend() noexcept { return {}; }
};
struct Eager : Owner<EagerPromise> {
  using promise_type = EagerPromise;
  using Owner::Owner;
  void await_suspend(Handle awaiting) {
    handle.promise().waiting.push_back(awaiting);
  }
};

// It starts at once, and destroys itself.
struct Detached {
  struct promise_type : Promise {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
  };
};

// Its children are detached, and get the counter as a parameter.
struct Join : std::suspend_always {
  Detached (*one)(Counter *), (*other)(Counter *);
  Counter counter;
  void await_suspend(Handle awaiting) {
    counter = {2, awaiting}, one(&counter), other(&counter);
  }
};
inline Join join(Detached one(Counter *), Detached other(Counter *)) {
  return {{}, one, other};
}
inline void arrive(Counter *counter) {
  if (--counter->left == 0)
    scheduler.post(counter->waiter);
}

struct GeneratorPromise : TaskPromise {
  auto get_return_object() {
    return std::coroutine_handle<GeneratorPromise>::from_promise(*this);
  }
  struct Yield : std::suspend_always {
    Handle consumer;
    Handle await_suspend(Handle) { return consumer; }
  };
  Yield yield_value(int) { return {{}, continuation}; }
};
struct Generator : Owner<GeneratorPromise> {
  using promise_type = GeneratorPromise;
  using Owner::Owner;
  Handle await_suspend(Handle awaiting) {
    handle.promise().continuation = awaiting;
    return handle;
  }
  bool await_resume() { return !handle.done(); }
};

// None of the rest makes one coroutine the awaiter of another.

struct Later : std::suspend_always {
  void await_suspend(Handle self) { scheduler.post(self); }
};

// It hands over to whichever coroutine is next.
struct Tick : std::suspend_always {
  Scheduler *own = &scheduler;
  Handle await_suspend(Handle self) { return own->post(self), own->next(); }
};

struct OtherThread : std::suspend_always {
  void await_suspend(Handle self) {
    if (scheduler.to_move)
      scheduler.post(self);
    else
      scheduler.to_move = self;
  }
};

struct Declines : std::suspend_always {
  bool await_suspend(Handle) { return false; }
};

struct Throws : std::suspend_always {
  [[gnu::noinline]] void await_suspend(Handle) { throw 1; }
};

// The awaiters form a list.
struct Lock {
  static inline bool is_held;
  static inline Lock *newest;
  Lock *older;
  Handle self;
  bool await_ready() { return !std::exchange(is_held, true); }
  void await_suspend(Handle handle) {
    older = std::exchange(newest, this), self = handle;
  }
  void await_resume() {}
};
inline void unlock() {
  if ((Lock::is_held = Lock::newest))
    scheduler.post(std::exchange(Lock::newest, Lock::newest->older)->self);
}

struct Channel {
  Handle reader;
  struct Read : std::suspend_always {
    Channel *channel;
    Detached (*writer)(Channel &);
    void await_suspend(Handle self) {
      channel->reader = self, writer(*channel);
    }
  };
  Read read(Detached writer(Channel &)) { return {{}, this, writer}; }
  void write() { scheduler.post(reader); }
};

struct Event : std::suspend_always {
  Detached (*setter)(Event &);
  Handle waiter;
  void await_suspend(Handle self) { waiter = self, setter(*this); }
};

inline volatile int sum;
