// Runs each generated program, and prints its checksum and its unwinds by kind.
// With the argument `throw` programs throw too. -DTRACE prints each note.
#include "runtime.h"

#include <exception>
#include <stdio.h>
#include <string.h>

#ifdef __EMSCRIPTEN__
#include <emscripten.h>
// clang-format off
EM_JS(int, wrappers_on_stack, (), {
  Error.stackTraceLimit = Infinity;
  return new Error().stack.split("at invoke_").length;
});
// clang-format on
#else
static int wrappers_on_stack() { return 1; }
#endif

PER_THREAD unsigned checksum, steps;
static PER_THREAD unsigned unwinds_left, counts[KINDS];
static bool throws;

void count(Kind kind) noexcept { counts[kind]++; }

void check_stack(Target *target, int returned) noexcept {
  volatile char here = 0;
  if (!returned)
    target->stack = (uintptr_t)&here;
  note(target->stack == (uintptr_t)&here);
}

int is_borrowed(Context context, volatile unsigned *local) noexcept {
  return context.borrowed == local;
}

// A backtrace is slow, so only a program's first steps have them.
static bool counts_wrappers() { return steps < 400; }
// Through a pointer that cannot throw, so that this call has no wrapper itself.
static int (*volatile ask_host)() noexcept =
    reinterpret_cast<int (*)() noexcept>(wrappers_on_stack);

int wrappers_above() noexcept { return counts_wrappers() ? ask_host() : 0; }

void check_wrappers(int expected) noexcept {
  note(!counts_wrappers() || ask_host() == expected);
}

Context with_target(Context outside, Target *target, Kind kind) noexcept {
  target->outside = outside;
  target->kind = kind;
  outside.target = target;
  outside.setjmps++;
  return outside;
}

static bool is_time() {
  if (!unwinds_left || note(1) % 3)
    return false;
  unwinds_left--;
  return true;
}

Target *pick_target(Context context) noexcept {
  Target *target = context.target;
  if (!target || !is_time())
    return nullptr;
  while (target->outside.target && note(2) % 3 == 0)
    target = target->outside.target;
  count(target->kind);
  *context.borrowed += 3;
  counts[JUMP_PAST_SETJMP] += target != context.target;
  counts[JUMP_PAST_TRY] += context.tries > target->outside.tries;
  counts[JUMP_PAST_NOEXCEPT] += context.noexcepts > target->outside.noexcepts;
  return target;
}

int pick_throw(Context context, Kind kind) noexcept {
  if (!throws || !context.may_throw || !is_time())
    return 0;
  count(kind);
  *context.borrowed += 5;
  return 1;
}

void maybe_jump(Context context) {
  if (Target *target = pick_target(context))
    longjmp(target->env, note(3) % 4);
}

void maybe_throw(Context context) {
  if (!pick_throw(context, THROW))
    return;
  if (note(4) % 2)
    RAISE(note(5));
  RAISE(Detailed{{}, {note(6), context.setjmps}});
}

unsigned caught(const Error &error, Context context) noexcept {
  counts[THROW_PAST_SETJMP] += error.setjmps > context.setjmps;
  return note(error.code);
}

int exceptions_in_flight() noexcept { return std::uncaught_exceptions(); }

void destroyed(unsigned id, int exceptions_at_birth) noexcept {
  counts[THROW_PAST_DESTRUCTOR] += exceptions_in_flight() > exceptions_at_birth;
  note(id);
}

static void run_rounds(const Program *program) {
  for (int round = 0; round < 100; round++) {
    Target target;
    volatile unsigned lent = 0;
    Context context = with_target({nullptr, 1, 0, 0, 0, &lent}, &target, JUMP);
    if (setjmp(target.env))
      continue;
    try {
      program->run(context);
    } catch (...) {
      note(7);
    }
  }
}

static void begin(unsigned seed) {
  checksum = seed, steps = 0, unwinds_left = 1000;
  memset(counts, 0, sizeof counts);
}

#ifdef WITH_THREADS
unsigned shared_zero;
static void run_on_fibers(const Program *program);
#include "threads.h"
#endif
#ifdef WITH_FIBERS
#include "fibers.h"
#endif

int main(int argc, char **argv) {
  throws = argc > 1 && !strcmp(argv[1], "throw");
  for (const Program *program = programs; program->run; program++) {
    begin(program->seed);
    printf("%u", program->seed);
    fflush(stdout);
#if defined(WITH_THREADS)
    run_on_threads(program);
#elif defined(WITH_FIBERS)
    run_on_fibers(program);
#else
    run_rounds(program);
#endif
    printf(" %u", checksum);
    for (unsigned unwinds : counts)
      printf(" %u", unwinds);
    puts("");
  }
}
