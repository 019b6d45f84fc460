// A collector finds the objects that only Wasm locals point to, in the running
// fiber and in a suspended one.
// RUN: %fibers -O2 %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// RUN: %fibers %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// RUN: %fibers -Oz -flto %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// CHECK: main alone: 55
// CHECK-NEXT: an argument of makecontext: 7
// CHECK-NEXT: two fibers: 210 210
// CHECK-NEXT: after one has finished: 0 cells
//
// The test can fail: a scan of the stack as a native collector makes it is not
// enough.
// RUN: %fibers -O2 -DAS_NATIVELY %s -o %t.wasm 2>&1 | FileCheck %s --check-prefix=WARNING
// RUN: %wasi %t.wasm | FileCheck %s --check-prefix=LOST
// WARNING: warning: {{.*}}`__builtin_unwind_init` does nothing on Wasm, {{.*}} scan with `wasmlower_fiber_scan`
// LOST: main alone: {{10$}}
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <wasmlower/fiber.h>

enum { CELLS = 64, STACK_SIZE = 1 << 14 };
static struct Cell {
  int value, is_used;
} heap[CELLS];
static char is_marked[CELLS], stacks[2][STACK_SIZE];
static ucontext_t home, contexts[2];
static int running = -1, made, sums[2];

static void mark(void *begin, void *end, void *data) {
  for (const uintptr_t *word = begin; word < (uintptr_t *)end; word++)
    if (*word - (uintptr_t)heap < sizeof heap)
      is_marked[(*word - (uintptr_t)heap) / sizeof *heap] = 1;
}

static void sweep(void) {
  for (int index = 0; index < CELLS; is_marked[index++] = 0)
    if (!is_marked[index])
      heap[index] = (struct Cell){-1000, 0};
}

__attribute__((noinline)) static void collect(void) {
#ifdef AS_NATIVELY
  void *low, *high;
  __builtin_unwind_init();
  wasmlower_stack_bounds(&low, &high);
  mark(&low, high, NULL);
#else
  wasmlower_fiber_scan(NULL, mark, NULL);
  for (int id = 0; id < made; id++)
    if (id != running && !sums[id])
      wasmlower_fiber_scan(wasmlower_context_fiber(&contexts[id]), mark, NULL);
#endif
  sweep();
}

__attribute__((noinline)) static struct Cell *make(int value) {
  // The two fibers leave in the two ways that there are.
  volatile int is_back = 0;
  if (running == 0)
    swapcontext(&contexts[0], &home);
  else if (running == 1 && (getcontext(&contexts[1]), !is_back++))
    setcontext(&home);
  collect();
  struct Cell *cell = heap;
  while (cell->is_used)
    cell++;
  return *cell = (struct Cell){value, 1}, cell;
}

__attribute__((noinline)) static int sum(int last) {
  if (!last)
    return 0;
  volatile struct Cell *cell = make(last);
  const int rest = sum(last - 1);
  return rest + cell->value;
}

static void work(struct Cell *given) {
  if (given)
    printf("an argument of makecontext: %d\n", given->value);
  sums[running] = sum(20);
}

__attribute__((noinline)) static void prepare(int has_argument) {
  struct Cell *const argument = has_argument ? make(7) : NULL;
  ucontext_t *const context = &contexts[made];
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stacks[made++], .ss_size = STACK_SIZE};
  context->uc_link = &home;
  makecontext(context, (void (*)(void))work, 1, argument);
}

int main(void) {
  printf("main alone: %d\n", sum(10));
#ifndef AS_NATIVELY
  prepare(0), prepare(1);
  for (int turn = 0; !sums[0] || !sums[1]; turn++)
    if (!sums[turn % 2])
      running = turn % 2, swapcontext(&home, &contexts[running]);
  printf("two fibers: %d %d\n", sums[0], sums[1]);
  wasmlower_fiber_scan(wasmlower_context_fiber(&contexts[0]), mark, NULL);
  printf("after one has finished: %d cells\n", !!memchr(is_marked, 1, CELLS));
#endif
}
