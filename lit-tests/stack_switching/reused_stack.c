// A fiber's stack reuses the memory of a smaller one, and a frame overwrites a
// part of the old fiber's record. A longjmp to a frame below still finds the
// new fiber, wherever the overwriting begins and whatever it writes.
// RUN: %native -O2 -U_FORTIFY_SOURCE %s -o %t && %t | FileCheck %s
// RUN: %fibers -O2 %s -o %t.wasm && %wasi %t.wasm | FileCheck %s
// CHECK: 6400 jumps arrived
#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>

enum { WORDS = 16384, OLD_WORDS = 12288, LAST_WORDS = 40, FILLS = 4 };
static _Alignas(16) unsigned memory[WORDS];
static ucontext_t home, fiber;
static jmp_buf place;
static int begin, end, fill, arrived;

static void run(void (*function)(void), int words) {
  getcontext(&fiber);
  fiber.uc_stack =
      (stack_t){.ss_sp = memory, .ss_size = words * sizeof(unsigned)};
  fiber.uc_link = &home;
  makecontext(&fiber, function, 0);
  swapcontext(&home, &fiber);
}

static void be_abandoned(void) { swapcontext(&fiber, &home); }

__attribute__((noinline)) static void wait_below(volatile unsigned *array) {
  if (setjmp(place)) {
    arrived++;
    return;
  }
  // The words of a jmp_buf are likely to lie on a stack.
  const unsigned value = fill ? ((const unsigned *)place)[fill - 1] : 0;
  volatile unsigned *const last = array + (&memory[OLD_WORDS] - array);
  for (int index = begin; index < end; index++)
    last[index - LAST_WORDS] = value;
  swapcontext(&fiber, &home);
}

static void cover_old_record(void) {
  volatile unsigned array[2 * (WORDS - OLD_WORDS)];
  wait_below(array);
}

static void try_once(void) {
  run(be_abandoned, OLD_WORDS);
  run(cover_old_record, WORDS);
  volatile int has_jumped = 0;
  getcontext(&home);
  if (!has_jumped++)
    longjmp(place, 1);
}

int main(void) {
  for (fill = 0; fill < FILLS; fill++)
    for (begin = 0; begin < LAST_WORDS; begin++)
      for (end = 1; end <= LAST_WORDS; end++)
        try_once();
  printf("%d jumps arrived\n", arrived);
}
