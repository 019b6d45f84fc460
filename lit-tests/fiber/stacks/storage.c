// Memory that only looks free.
//
// RUN: %build -O2 %s -o %t && %compare %s %t

// CHECK: 3 suspended fibers in all

#include "known.h"
#include <signal.h>
#include <ucontext.h>

static ucontext_t scheduler, *current;
static long current_id;
// A thread that is on the second does not leave the first unused.
static struct {
  char for_fibers[3][1 << 16], for_signals[1 << 16];
} stacks;

DEFINE_WORK(swapcontext(current, &scheduler))

static void work(void) {
  outer(current_id);
  sink = 0;
}

static void handle(int) { stop(); }

int main(void) {
  // Nothing overwrites the link by which glibc has listed a context's block.
  void *volatile blocks[3];
  for (int at = 0; at < 3; at++)
    blocks[at] = malloc(sizeof *current);
  for (int at = 0; at < 3; at++)
    free(blocks[at]);

  for (int at = 0; at < 3; at++) {
    current = malloc(sizeof *current);
    getcontext(current);
    current->uc_link = &scheduler;
    current->uc_stack = (stack_t){stacks.for_fibers[at], 0, 1 << 16};
    makecontext(current, work, 0);
    declare(++current_id, "suspended");
    swapcontext(&scheduler, current);
  }
  sigaltstack(&(stack_t){stacks.for_signals, 0, 1 << 16}, NULL);
  sigaction(SIGURG,
            &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK},
            NULL);
  raise(SIGURG);
}
