// A fiber's stack is an array in another's frame, and a third makes it. The
// owner's longjmp into that array is then no local one.
// RUN: %native -O2 -U_FORTIFY_SOURCE %s -o %t && %t | FileCheck %s
// RUN: %fibers -O2 %s -o %t.wasm && %wasi %t.wasm | FileCheck %s
// RUN: %wasi %t.wasm many | FileCheck %s
// CHECK: resumed by longjmp
// CHECK-NEXT: done
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { SIZE = 32768 };
static ucontext_t scheduler, parent, child, other;
static jmp_buf in_child;
static char *lent;

static void make(ucontext_t *context, void (*function)(void), char *stack,
                 size_t size) {
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  context->uc_link = &scheduler;
  makecontext(context, function, 0);
}

static void run_child(void) {
  if (!setjmp(in_child))
    swapcontext(&child, &parent);
  puts("resumed by longjmp");
}

// Shows the runtime a part of the owner's stack that is not lent.
__attribute__((noinline)) static void jump_locally(int depth) {
  jmp_buf own;
  if (!setjmp(own))
    longjmp(own, 1);
  if (depth)
    jump_locally(depth - 1);
}

static void run_parent(void) {
  char stack[SIZE];
  lent = stack;
  jump_locally(1);
  swapcontext(&parent, &scheduler);
  jump_locally(3);
  longjmp(in_child, 1);
}

int main(int count, char **) {
  make(&parent, run_parent, malloc(4 * SIZE), 4 * SIZE);
  swapcontext(&scheduler, &parent);
  make(&child, run_child, lent, SIZE);
  // The runtime remembers only the latest fibers.
  for (int more = count > 1 ? 100 : 0; more; more--)
    make(&other, abort, malloc(SIZE), SIZE);
  swapcontext(&scheduler, &child);
  puts("done");
}
