// Boost.Context and Boost.Coroutine2. A pool keeps the stack of a fiber that
// has finished.
//
// RUN: %build --driver-mode=g++ -O2 %s -lboost_context -o %t
// RUN: %compare --only=gdb-core,lldb-live %s %t

#include "known.h"
#include <boost/context/fiber.hpp>
#include <boost/coroutine2/coroutine.hpp>

using boost::context::fiber;
using Generator = boost::coroutines2::coroutine<int>;

// It never takes a stack back, so nothing but the stack says that its fiber has
// finished.
struct Pool {
  boost::context::stack_context allocate() {
    boost::context::stack_context stack;
    stack.size = 1 << 16;
    stack.sp = static_cast<char *>(calloc(1, stack.size)) + stack.size;
    return stack;
  }
  void deallocate(boost::context::stack_context &) {}
};

static fiber *scheduler;
static Generator::push_type *consumer;

static NOINLINE void yield() {
  if (Generator::push_type *to = consumer) {
    (*to)(0);
  } else {
    fiber *own = scheduler;
    *own = std::move(*own).resume();
  }
}

DEFINE_WORK(yield())

// Its array lies over the context that the fiber's entry saved first, and
// leaves that as it is.
static NOINLINE void roomy(long id) {
  char unused[1000];
  opaque(reinterpret_cast<long>(unused));
  outer(id);
  opaque(reinterpret_cast<long>(unused));
}

static fiber make(long id, const char *state) {
  declare(id, state);
  return fiber(std::allocator_arg, Pool(), [id](fiber &&caller) {
    scheduler = &caller;
    roomy(id);
    return std::move(caller);
  });
}

static Generator::pull_type *generate(long id, const char *state) {
  declare(id, state);
  return new Generator::pull_type(Pool(), [id](Generator::push_type &to) {
    consumer = &to;
    outer(id);
  });
}

fiber waiting, other, unstarted, finished;
Generator::pull_type *generating, *exhausted;

int main() {
  waiting = make(1, "suspended").resume();
  other = make(2, "suspended").resume();
  finished = make(3, "gone").resume().resume();
  // Its destructor unwinds it.
  make(4, "gone").resume();
  unstarted = make(5, "gone");
  generating = generate(6, "suspended");
  exhausted = generate(7, "gone");
  (*exhausted)();
  stop();
}

// CHECK:      2 fibers at
// CHECK-NEXT: #0 boost::context::fiber::resume at
// CHECK-NEXT: #1 yield at
// CHECK-NOT:  unconfirmed
// CHECK:      4 suspended fibers in all
// CHECK-NOT:  note:

// COMMAND: fiber-backtrace -full other
// CHECK: triple = 6
// COMMAND: fiber-backtrace unstarted
// CHECK: #0 {{.*}}fiber_entry<
// COMMAND: fiber-backtrace finished
// CHECK: this `boost::context::fiber` holds no context
// COMMAND: fiber-backtrace -full generating
// CHECK: triple = 18
// COMMAND: fiber-backtrace exhausted
// CHECK: this fiber has finished
