// A library with switches of its own needs one rule for each.
//
// RUN: %build -O2 %s %S/Inputs/switch.S -o %t
// RUN: %compare --only=gdb-live,lldb-core %s %t

// RULE: fiber-rule switch_on_stack fiber_main fiber_exit
// RULE: fiber-rule switch_in_struct fiber_main fiber_exit

#include "known.h"

enum { STACK_WORDS = 4096 };

void switch_on_stack(void **from, void **to);
void switch_in_struct(void **from, void **to);

struct fiber {
  void *saved[24];
  long id;
  int is_on_stack;
  void **stack;
};

static struct fiber scheduler, *current;
struct fiber *on_stack, *in_struct, *finished;

static inline __attribute__((always_inline)) void transfer(struct fiber *from,
                                                           struct fiber *to) {
  if (current->is_on_stack)
    switch_on_stack(from->saved, to->saved);
  else
    switch_in_struct(from->saved, to->saved);
}

static NOINLINE void yield(void) {
  transfer(current, &scheduler);
  sink = 0;
}

// It may end in a tail call of the switch, so its own return address looks like
// a context too.
static NOINLINE void suspend(void) {
  yield();
  if (sink < 0)
    switch_on_stack(current->saved, scheduler.saved);
}

DEFINE_WORK(suspend())

static NOINLINE void fiber_exit(void) {
  transfer(current, &scheduler);
  abort();
}

static void fiber_main(void) {
  outer(current->id);
  fiber_exit();
}

static NOINLINE struct fiber *resume(struct fiber *fiber) {
  current = fiber;
  transfer(&scheduler, fiber);
  return fiber;
}

static struct fiber *start(long id, int is_on_stack, const char *state) {
  struct fiber *fiber = calloc(1, sizeof *fiber);
  fiber->id = id;
  fiber->is_on_stack = is_on_stack;
  fiber->stack = calloc(STACK_WORDS, sizeof(void *));
#ifdef __x86_64__
  void **top = fiber->stack + STACK_WORDS - 1, **frame = top - 7;
#else
  void **top = fiber->stack + STACK_WORDS, **frame = top - 22;
#endif
  top[-1] = fiber->saved[1] = (void *)fiber_main;
  fiber->saved[0] = is_on_stack ? frame : top;
  declare(id, state);
  return resume(fiber);
}

int main(void) {
  on_stack = start(1, 1, "suspended");
  in_struct = start(2, 0, "suspended");
  start(3, 1, "suspended");
  finished = resume(start(4, 1, "gone"));
  resume(start(5, 0, "gone"));
  struct fiber *dropped[] = {start(6, 1, "gone"), start(7, 0, "gone")};
  free(dropped[0]->stack);
  free(dropped[1]->stack);
  stop();
}

// CHECK-NOT: unconfirmed
// CHECK: 3 suspended fibers in all

// COMMAND: fiber-backtrace -full on_stack->saved[0]
// CHECK: triple = 3
// COMMAND: fiber-backtrace -full in_struct
// CHECK: triple = 6
// COMMAND: fiber-backtrace finished
// CHECK: this fiber has finished

// A rule that cannot tell the finished from the suspended confirms neither.
// COMMAND: fiber-rule switch_on_stack fiber_main
// COMMAND: fiber-rule switch_in_struct fiber_main fiber_exot
// COMMAND: fiber-rule outer fiber_main
// COMMAND: fiber-rule swatch fiber_main
// COMMAND: fiber-list
// CHECK: note: unconfirmed: a rule names the exit `fiber_exot`, and there is no such function
// CHECK: 0 suspended fibers in all
// CHECK: note: that leaves out 5 unconfirmed contexts
// CHECK: note: `outer` does not change stacks
// CHECK: note: a rule names `swatch`, and there is no such function
