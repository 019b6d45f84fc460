// For programs that switch: each runs on several fibers, which take turns. They
// share one checksum, so the order of all their steps must agree with native.
#include <cxxabi.h>
#include <ucontext.h>

enum { FIBERS = 3, STACK_SIZE = 1 << 18 };

struct Fiber {
  ucontext_t context;
  // Where it waits, if it has left by longjmp.
  jmp_buf place;
  bool has_left_by_jump, is_over;
  // The unwinds that are allowed where it waits.
  Context waiting;
  // Natively the fibers of a thread share the state of their exceptions.
  void *exceptions[2];
  alignas(16) char stack[STACK_SIZE];
};

static PER_THREAD Fiber *fibers, *running;
static PER_THREAD ucontext_t home;

static void hand_exceptions_to(Fiber *next) {
#ifndef __wasm__
  memcpy(running->exceptions, abi::__cxa_get_globals(),
         sizeof next->exceptions);
  memcpy((void *)abi::__cxa_get_globals(), next->exceptions,
         sizeof next->exceptions);
#endif
  running = next;
}

// Each way of leaving a fiber meets each way of resuming one.
void maybe_switch(Context context) {
#ifdef WITH_THREADS
  maybe_wait_for_thread();
#endif
  Fiber *const self = running, *const next = &fibers[note(8) % FIBERS];
  if (next == self || next->is_over)
    return;
  count(SWITCH);
  counts[SWITCH_IN_HANDLER] += bool(std::current_exception());
  counts[SWITCH_IN_UNWIND] += exceptions_in_flight() > 0;
  Target *const deep =
      next->waiting.borrowed ? pick_target(next->waiting) : nullptr;
  const bool by_jump = deep || next->has_left_by_jump;
  self->waiting = context;
  self->has_left_by_jump = by_jump || note(9) % 2;
  hand_exceptions_to(next);
  if (!self->has_left_by_jump) {
    swapcontext(&self->context, &next->context);
  } else if (!setjmp(self->place)) {
    counts[JUMP_TO_OTHER_FIBER] += by_jump;
    if (by_jump)
      longjmp(deep ? deep->env : next->place, 1);
    setcontext(&next->context);
  }
}

static void run_on_fibers(const Program *program) {
  static PER_THREAD const Program *shared;
  shared = program;
  using All = Fiber[FIBERS];
  All &all = *(All *)(fibers = new All);
  for (Fiber &fiber : all) {
    getcontext(&fiber.context);
    fiber.context.uc_stack.ss_sp = fiber.stack;
    fiber.context.uc_stack.ss_size = STACK_SIZE;
    fiber.context.uc_link = &home;
    fiber.has_left_by_jump = fiber.is_over = false;
    fiber.waiting = {};
    memset(fiber.exceptions, 0, sizeof fiber.exceptions);
    makecontext(
        &fiber.context, [] { run_rounds(shared), running->is_over = true; }, 0);
  }
  running = fibers;
  for (Fiber &fiber : all)
    while (!fiber.is_over) {
      static PER_THREAD volatile bool is_back;
      is_back = false;
      getcontext(&home);
      if (is_back)
        continue;
      is_back = true;
      hand_exceptions_to(&fiber);
      if (fiber.has_left_by_jump)
        longjmp(fiber.place, 1);
      setcontext(&fiber.context);
    }
  delete[] fibers;
}
