// A program can ask where its stack is, and how large one would do.
// RUN: %fibers -O2 %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// RUN: %fibers %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// CHECK: main's bounds: 1
// CHECK-NEXT: a fiber's bounds: 1
// CHECK-NEXT: shallow: under 1 KiB
// CHECK-NEXT: deep: over 20 KiB, also when it has returned
// CHECK-NEXT: that is enough
//
// RUN: not %wasi %t.wasm less 2>&1 | FileCheck %s --check-prefix=LESS
// LESS: wasmlower: a fiber{{('s saved frames have| has)}} overflowed its stack
#include <stdio.h>
#include <wasmlower/fiber.h>

extern char __stack_low[], __stack_high[];
static _Alignas(16) char stack[1 << 16];
static wasmlower_fiber *home;
static void *low, *high;

__attribute__((noinline)) static int descend(int depth) {
  volatile char frame[200];
  frame[depth] = depth;
  if (!depth)
    return wasmlower_fiber_switch(home, NULL), 0;
  return descend(depth - 1) + frame[depth];
}

static wasmlower_fiber *work(void *unused) {
  wasmlower_stack_bounds(&low, &high);
  wasmlower_fiber_switch(home, NULL);
  return descend(100), home;
}

static void finish(wasmlower_fiber *fiber) {
  while (!wasmlower_fiber_is_finished(fiber))
    wasmlower_fiber_switch(fiber, NULL);
}

int main(int count, char **arguments) {
  wasmlower_stack_bounds(&low, &high);
  printf("main's bounds: %d\n", low == __stack_low && high == __stack_high);
  home = wasmlower_fiber_current();
  wasmlower_fiber *const fiber =
      wasmlower_fiber_create(stack, sizeof stack, work);
  wasmlower_fiber_switch(fiber, NULL);
  printf("a fiber's bounds: %d\n",
         low == stack && high == stack + sizeof stack);
  printf("shallow: %s 1 KiB\n",
         wasmlower_fiber_stack_used(fiber) < 1024 ? "under" : "over");
  finish(fiber);
  const size_t used = wasmlower_fiber_stack_used(fiber);
  printf("deep: %s 20 KiB, also when it has returned\n",
         used > 20 << 10 ? "over" : "under");
  finish(wasmlower_fiber_create(stack, count > 1 ? used - 64 : used, work));
  puts("that is enough");
}
