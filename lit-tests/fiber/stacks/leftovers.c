// Fibers that end without returning, and so leave their last context and most
// of its frames whole.
//
// Binding a symbol lazily would overwrite those frames.
// RUN: %build -O2 -Wl,-z,now %s -o %t
// RUN: %compare --only=gdb-core %s %t

// CHECK-DAG: unconfirmed: a fiber may have been resumed, and then have left by a tail call
// CHECK-DAG: unconfirmed: a stack does not start as a fiber's does
// CHECK-DAG: unconfirmed: a fiber has nothing left to do
// CHECK: 1 suspended fiber in all

// A rule can say where a library's fibers end.
// COMMAND: fiber-rule swapcontext by_last_switch by_last_switch
// COMMAND: fiber-list
// CHECK-NOT: by_last_switch at
// CHECK: note: that leaves out 2 unconfirmed contexts

#include "known.h"
#include <ucontext.h>

static ucontext_t scheduler, *current;
static long current_id;
static void *base, **return_slot;

DEFINE_WORK(swapcontext(current, &scheduler))

static void by_tail_call(void) {
  outer(current_id);
  setcontext(&scheduler);
}

// The return address of `outer` now follows a call of another function.
static void by_call(void) {
  outer(current_id);
  setcontext(&scheduler);
  sink = 0;
}

// Only the word below the saved stack pointer has changed.
static void from_same_frame(void) {
  long id = opaque(current_id);
  AT(swapcontext(current, &scheduler), id, "%s", "");
  setcontext(&scheduler);
  sink = id;
}

static void by_last_switch(void) {
  long id = opaque(current_id);
  AT(swapcontext(current, &scheduler), id, "%s", "");
  opaque(id);
  abort();
}

static NOINLINE void middle(void) {
  return_slot = (void **)__builtin_frame_address(0) + 1;
  outer(current_id);
  sink = 0;
}

static void roomy(void) {
  char unused[1000];
  base = __builtin_return_address(0);
  opaque((long)unused);
  middle();
  opaque((long)unused);
}

static void run(void (*function)(void), int resumptions, const char *state) {
  current = calloc(1, sizeof *current);
  getcontext(current);
  current->uc_stack.ss_size = 1 << 16;
  current->uc_stack.ss_sp = calloc(1, current->uc_stack.ss_size);
  makecontext(current, function, 0);
  declare(++current_id, state);
  while (resumptions--)
    swapcontext(&scheduler, current);
}

int main(void) {
  run(by_call, 1, "suspended");
  run(by_call, 2, "gone");
  run(by_tail_call, 2, "unconfirmed");
  run(from_same_frame, 2, "gone");
  run(by_last_switch, 1, "unconfirmed");
  // As if a later fiber, on the same memory, had saved a register there.
  run(roomy, 1, "unconfirmed");
  *return_slot = base;
  stop();
}
