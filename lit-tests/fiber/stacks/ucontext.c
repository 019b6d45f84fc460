// Fibers of glibc's in every state. Most of those that are gone leave a context
// that looks whole.
//
// RUN: %build -O2 %s -o %t
// RUN: %compare %s %t --check-prefixes=CHECK,X86

#include "known.h"
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 16 };

struct fiber {
  long id;
  ucontext_t context;
  char *stack;
};

static ucontext_t scheduler;
static struct fiber *current;
struct fiber *waiting, *finished, *running;

// At -O2 this is a tail call, so the return address does not follow a call of
// the switch.
static NOINLINE void yield(void) { swapcontext(&current->context, &scheduler); }

DEFINE_WORK(yield())

static void forever(void) {
  for (;;)
    outer(current->id);
}

static void once(void) {
  outer(current->id);
  sink = 1;
}

static void on_signal(int number) {
  outer(current->id);
  sink = number;
}

static void preempted(void) {
  for (;;) {
    long id = current->id;
    char sized_at_run_time[opaque(100)];
    AT(raise(SIGALRM), id, "%s", "");
    sink = opaque((long)sized_at_run_time) + opaque(id);
  }
}

static struct fiber *make(long id, void (*function)(void), char *stack) {
  struct fiber *fiber = calloc(1, sizeof *fiber);
  fiber->id = id;
  fiber->stack = stack ? stack : calloc(1, STACK_SIZE);
  getcontext(&fiber->context);
  fiber->context.uc_stack.ss_sp = fiber->stack;
  fiber->context.uc_stack.ss_size = STACK_SIZE;
  fiber->context.uc_link = &scheduler;
  // With arguments on the stack, a fiber that returns leaves another trace.
  makecontext(&fiber->context, function, id == 10 ? 9 : 0, 0, 0, 0, 0, 0, 0, 0,
              0, 0);
  return fiber;
}

static NOINLINE struct fiber *resume(struct fiber *fiber) {
  current = fiber;
  swapcontext(&scheduler, &fiber->context);
  return fiber;
}

// It makes no call after it is resumed, so its context still fits its stack.
static void stops(void) {
  long id = current->id;
  yield();
  opaque(id);
  __builtin_trap();
}

int main(void) {
  char on_main_stack[STACK_SIZE];
  signal(SIGALRM, on_signal);
  waiting = resume(make(1, forever, NULL));
  declare(1, "suspended");
  resume(resume(make(2, forever, on_main_stack)));
  declare(2, "suspended");
  resume(make(3, preempted, NULL));
  declare(3, "suspended");
  resume(make(4, once, NULL));
  finished = resume(resume(make(5, once, NULL)));
  resume(resume(make(10, once, NULL)));
#ifdef __x86_64__
  declare(10, "gone");
  declare(4, "suspended");
  declare(5, "gone");
#else
  declare(10, "unconfirmed");
  declare(4, "unconfirmed");
  declare(5, "unconfirmed");
#endif
  struct fiber *without_stack = resume(make(6, forever, NULL));
  declare(6, "gone");
  struct fiber *without_context = resume(make(7, forever, NULL));
  declare(7, "gone");
  make(8, forever, NULL);
  // A guard page splits the heap's mapping.
  mprotect((char *)aligned_alloc(4096, 3 * 4096) + 4096, 4096, PROT_NONE);
  declare(9, "gone");
  running = resume(make(9, stops, NULL));
  fflush(stdout);
  free(without_stack->stack);
  free(without_context);
  resume(running);
  sink = opaque((long)on_main_stack);
}

// CHECK:      2 fibers at 0x{{[0-9a-f]+}}, 0x{{[0-9a-f]+}}:
// CHECK-NEXT: #0 inner at {{.*}}ucontext.c:
// CHECK-NEXT: #1 outer at
// CHECK-NEXT: #2 forever at
// CHECK-EMPTY:
// CHECK:      1 new fiber at
// CHECK-NEXT: #0 forever at
// CHECK-NEXT: note: this fiber has not started
// CHECK:      1 thread stack at
// CHECK-NEXT: #0 resume at
// CHECK-NEXT: #1 main at
// CHECK-EMPTY:
// ARM:        note: unconfirmed: on AArch64, a fiber can return to its `uc_link`
// X86:        5 suspended fibers in all
// ARM:        4 suspended fibers in all
// ARM-NEXT:   note: that leaves out 3 unconfirmed contexts
// CHECK-NEXT: note: thread 1 is running a fiber

// COMMAND: fiber-backtrace waiting
// CHECK: #2 forever at
// COMMAND: fiber-backtrace &waiting->context
// CHECK: #2 forever at
// COMMAND: fiber-backtrace finished->context
// X86: this context does not fit its stack
// ARM: note: unconfirmed:
// COMMAND: fiber-backtrace running
// CHECK: this fiber is running, in thread 1
// COMMAND: fiber-backtrace 64
// CHECK: there is no saved context at 0x40
// COMMAND: fiber-backtrace
// CHECK: usage: fiber-backtrace
