// coro-backtrace finds the continuation wherever the promise keeps it, and is
// not misled by the other coroutines that the promise knows.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t --implicit-check-not='{{^#[0-9]+ [^(]+ at [^ ]+$}}' --implicit-check-not=note:
// RUN: %build -O0 %s -o %t && %debug %s %t

#include "tasks.h"
#include <memory>
#include <vector>

using Any = std::coroutine_handle<>;

template <typename Links> Linked<Links> leaf(void *volatile &frame) {
  co_await Park{frame};
}
template <typename Links> Linked<Links> middle(void *volatile &frame) {
  Linked<Links> task = leaf<Links>(frame);
  co_await task;
}
template <typename Links> Linked<Links> root(void *volatile &frame) {
  co_await middle<Links>(frame);
}

// Each also knows the root and its child, in fields that come first.
struct Decoys {
  Any top, awaited, who;
  template <typename Handle> void link(Handle awaiting, Handle self) {
    top = awaiting.promise().top ? awaiting.promise().top : awaiting;
    awaiting.promise().awaited = self;
    who = awaiting;
  }
};
// COMMAND: coro-backtrace decoys
// CHECK:      #0 leaf<Decoys> at {{.*}}awaiters.cpp:14
// CHECK-NEXT: #1 middle<Decoys> at {{.*}}awaiters.cpp:18
// CHECK-NEXT: #2 root<Decoys> at {{.*}}awaiters.cpp:21

// A handle in a promise does not stand for that promise.
// COMMAND: coro-rule Linked<Decoys> top
// COMMAND: coro-backtrace decoys
// CHECK:      #0 leaf<Decoys> at
// CHECK-NEXT: #1 root<Decoys> at

struct ByPromise {
  ByPromise *up = nullptr;
  template <typename Handle> void link(Handle awaiting, Handle) {
    up = &awaiting.promise();
  }
};
// COMMAND: coro-backtrace by_promise
// CHECK:      #0 leaf<ByPromise> at
// CHECK-NEXT: #1 middle<ByPromise> at
// CHECK-NEXT: #2 root<ByPromise> at

struct InVector {
  std::vector<Any> others;
  void link(Any awaiting, Any) { others.push_back(awaiting); }
};
// COMMAND: coro-backtrace in_vector
// CHECK:      #0 leaf<InVector> at
// CHECK-NEXT: #1 middle<InVector> at
// CHECK-NEXT: #2 root<InVector> at

struct Tagged {
  unsigned long state = 0;
  void link(Any awaiting, Any) {
    state = (unsigned long)awaiting.address() | 1;
  }
};
// COMMAND: coro-backtrace tagged
// CHECK:      #0 leaf<Tagged> at
// CHECK-NEXT: #1 middle<Tagged> at
// CHECK-NEXT: #2 root<Tagged> at

// The frame has a gap before this promise.
struct alignas(32) Aligned {
  Any continuation;
  static void *operator new(size_t size) {
    return ::operator new(size, std::align_val_t{alignof(Aligned)});
  }
  void link(Any awaiting, Any) { continuation = awaiting; }
};
// COMMAND: coro-backtrace aligned
// CHECK:      #0 leaf<Aligned> at
// CHECK-NEXT: #1 middle<Aligned> at
// CHECK-NEXT: #2 root<Aligned> at
// CHECK-NEXT: note: an unconfirmed frame may be alive

// This one is too far away to be found without a rule.
struct Distant {
  struct Inner {
    Any waiter;
  };
  struct Outer {
    Inner *inner;
  } *outer = nullptr;
  void link(Any awaiting, Any) { outer = new Outer{new Inner{awaiting}}; }
};
// COMMAND: coro-backtrace distant
// CHECK:      #0 leaf<Distant> at
// COMMAND: coro-rule Linked<Distant> outer.inner.waiter
// COMMAND: coro-backtrace distant
// CHECK:      #0 leaf<Distant> at
// CHECK-NEXT: #1 middle<Distant> at
// CHECK-NEXT: #2 root<Distant> at

// Coroutines that only share a scheduler or a queue do not await each other.
struct Queued {
  Queued *neighbour = nullptr;
  static inline struct Scheduler {
    Queued *first;
    Any current;
  } shared;
  Scheduler *scheduler = &shared;
};
struct Enqueue {
  Queued::Scheduler *scheduler;
  bool await_ready() { return false; }
  void await_suspend(Linked<Queued>::Handle self) {
    Queued *&first = scheduler->first, *own = &self.promise();
    if (first)
      first->neighbour = own, own->neighbour = first;
    first = first ? first : own;
    scheduler->current = self;
  }
  void await_resume() { touch(this); }
};
Linked<Queued> queued() { co_await Enqueue{&Queued::shared}; }
// COMMAND: coro-backtrace Queued::shared.first
// CHECK: #0 queued at

struct Plain {
  Any continuation;
  void link(Any awaiting, Any) { continuation = awaiting; }
};

// A generator's last consumer has moved on.
Linked<Plain> numbers() { co_yield 1; }
// COMMAND: coro-backtrace generator
// CHECK: #0 numbers at {{.*}}awaiters.cpp:[[@LINE-2]]

// COMMAND: coro-backtrace cycle
// CHECK:      #0 leaf<Plain> at
// CHECK-NEXT: #1 middle<Plain> at
// CHECK-NEXT: #2 root<Plain> at
// CHECK-NEXT: note: nothing but the field `continuation` of its promise says who awaits `root<Plain>`
// CHECK-NEXT: note: these coroutines form a cycle: #0 awaits #2

// Without an expression, it starts at the running coroutine.
// COMMAND: coro-backtrace
// COMMAND: coro-locals
Task running(int depth) {
  // CHECK:      #0 running at {{.*}}awaiters.cpp:[[@LINE+2]]
  if (depth == 0)
    probe();
  // CHECK-NEXT: #1 running at {{.*}}awaiters.cpp:[[@LINE+2]]
  // CHECK-NEXT: #2 running at {{.*}}awaiters.cpp:[[@LINE+1]]
  co_return depth ? (co_await running(depth - 1)) + depth : 0;
}
// CHECK: depth = 0
// CHECK-NEXT: note: this coroutine is running, in thread 1

void *volatile decoys, *volatile by_promise, *volatile in_vector;
void *volatile aligned;
void *volatile tagged, *volatile distant, *volatile generator, *volatile cycle;

template <typename Links> auto start(void *volatile &frame) {
  auto handle = root<Links>(frame).handle;
  handle.resume();
  return handle;
}

int main() {
  start<Decoys>(decoys), start<ByPromise>(by_promise), start<Aligned>(aligned);
  start<InVector>(in_vector), start<Tagged>(tagged), start<Distant>(distant);

  queued().handle.resume(), queued().handle.resume();

  auto outermost = start<Plain>(cycle);
  outermost.promise().continuation = Any::from_address(cycle);

  auto yielded = numbers().handle;
  yielded.resume();
  yielded.promise().continuation = Any::from_address(tagged);
  generator = yielded.address();

  Task task = running(in(2));
  touch(&task);
  task.run();
}
