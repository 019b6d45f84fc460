// Fibers that suspend at random depths and end in random ways, on stacks that
// are used again. Large arrays keep the remains of earlier contexts whole.
//
// RUN: %build --driver-mode=g++ -O2 -DSEED=1 %s -lboost_context -o %t
// RUN: %compare --only=gdb-core %s %t

// CHECK: {{[1-9][0-9]*}} suspended fibers in all

#include "known.h"
#include <boost/context/fiber.hpp>
#include <ucontext.h>

enum { FIBERS = 40, STEPS = 300, STACK_SIZE = 1 << 16 };

struct Fiber {
  long id;
  bool is_boost, has_started, has_finished, must_finish;
  char *stack;
  boost::context::fiber own, caller;
  ucontext_t context;
};

static Fiber *current;
static ucontext_t scheduler;
static char *spare_stacks[FIBERS];
static int spares;

// It leaves the stack to the scheduler.
struct Borrowed {
  boost::context::stack_context allocate() {
    boost::context::stack_context stack;
    stack.size = STACK_SIZE;
    stack.sp = current->stack + STACK_SIZE;
    return stack;
  }
  void deallocate(boost::context::stack_context &) {}
};

static inline __attribute__((always_inline)) void yield() {
  Fiber *self = current;
  if (self->is_boost)
    self->caller = std::move(self->caller).resume();
  else
    swapcontext(&self->context, &scheduler);
}

DEFINE_WORK(yield())

static void descend(int depth);

template <int size> static NOINLINE void roomy(int depth) {
  char unused[size];
  opaque(reinterpret_cast<long>(unused));
  descend(depth);
  opaque(reinterpret_cast<long>(unused));
}

static void (*const ways[])(int) = {roomy<8>, roomy<200>, roomy<1000>, descend};

static NOINLINE void descend(int depth) {
  if (depth == 0)
    outer(current->id);
  else
    ways[rand() % 4](depth - 1);
}

static void body() {
  while (!current->must_finish)
    descend(rand() % 4);
  current->has_finished = true;
  if (!current->is_boost && current->id % 3 == 0)
    setcontext(&scheduler);
}

static void start(Fiber *fiber) {
  current = fiber;
  fiber->is_boost = rand() % 2;
  fiber->has_started = true;
  fiber->stack =
      spares ? spare_stacks[--spares] : static_cast<char *>(malloc(STACK_SIZE));
  if (fiber->is_boost) {
    fiber->own = {std::allocator_arg, Borrowed(),
                  [fiber](boost::context::fiber &&caller) {
                    fiber->caller = std::move(caller);
                    body();
                    return std::move(fiber->caller);
                  }};
  } else {
    getcontext(&fiber->context);
    fiber->context.uc_stack.ss_sp = fiber->stack;
    fiber->context.uc_stack.ss_size = STACK_SIZE;
    fiber->context.uc_link = &scheduler;
    makecontext(&fiber->context, body, 0);
  }
}

static NOINLINE void resume(Fiber *fiber) {
  current = fiber;
  if (fiber->is_boost)
    fiber->own = std::move(fiber->own).resume();
  else
    swapcontext(&scheduler, &fiber->context);
}

int main() {
  srand(SEED);
  Fiber *fibers = new Fiber[FIBERS]();
  for (int step = 0; step < STEPS; step++) {
    Fiber *fiber = &fibers[rand() % (1 + step * FIBERS / STEPS)];
    if (fiber->has_finished)
      continue;
    fiber->id = fiber - fibers + 1;
    fiber->must_finish = fiber->has_started && rand() % 6 == 0;
    if (!fiber->has_started)
      start(fiber);
    resume(fiber);
    if (fiber->has_finished && rand() % 3 == 0)
      free(fiber->stack);
    else if (fiber->has_finished && rand() % 2)
      spare_stacks[spares++] = fiber->stack;
  }
  for (Fiber *fiber = fibers; fiber < fibers + FIBERS; fiber++)
    if (fiber->has_started)
      declare(fiber->id, fiber->has_finished ? "stale" : "alive");
  stop();
}
