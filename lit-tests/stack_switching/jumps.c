// getcontext returns twice, and a longjmp may go to another fiber.
// RUN: %agree %s --modes portable-fibers | FileCheck %s
// RUN: %agree %s --modes portable-fibers --at-link --levels 2
// CHECK: round 3
// CHECK: left 3 frames deep
// CHECK: no link
#include "Inputs/turns.h"

#include <setjmp.h>

static void on_stack(ucontext_t *context, char *stack, void (*run)(void)) {
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = 1 << 15};
  context->uc_link = NULL;
  makecontext(context, run, 0);
}

static ucontext_t saved[2];
static jmp_buf places[2], outer;

__attribute__((noinline)) static void hand_over_by_context(int from) {
  volatile int is_back = 0;
  getcontext(&saved[from]);
  if (!is_back++)
    setcontext(&saved[!from]);
}

__attribute__((noinline)) static void hand_over_by_jump(int from) {
  if (!setjmp(places[from]))
    longjmp(places[!from], 1);
}

__attribute__((noinline)) static void sink(int depth) {
  depth ? sink(depth - 1) : hand_over_by_context(1);
  puts("not reached");
}

static void partner(void) {
  for (int round = 1; round <= 3; round++) {
    printf("round %d\n", round);
    hand_over_by_context(1);
  }
  if (!setjmp(outer))
    sink(3);
  puts("left 3 frames deep");
  hand_over_by_jump(1);
  puts("no link");
}

static void own_jump(int id) {
  jmp_buf place;
  const int value = setjmp(place);
  printf("%d at %d\n", id, value);
  pass();
  if (value < id)
    longjmp(place, value + 1);
}

static void abandoned(void) { swapcontext(&saved[1], &saved[0]); }

int main(void) {
  take_turns(own_jump);

  // The stacks are in this frame. The first stays behind in the second.
  char stack[(1 << 15) + 64];
  on_stack(&saved[1], stack, abandoned);
  swapcontext(&saved[0], &saved[1]);
  on_stack(&saved[1], stack + 64, partner);
  for (int round = 0; round < 4; round++)
    hand_over_by_context(0);
  if (!setjmp(places[0]))
    longjmp(outer, 1);
  hand_over_by_jump(0);
  puts("not reached");
}
