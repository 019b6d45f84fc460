// 100,000 fibers live at once, and a million that come and go leave nothing.
// RUN: %fibers -O2 %s -o %t.wasm && %wasi %t.wasm | FileCheck %s
// CHECK: 100000 live, sum 4999950000
// CHECK-NEXT: 1000000 finished or abandoned, 0 pages more
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <wasmlower/fiber.h>

enum { LIVE = 100000, PASSING = 1000000, STACK_SIZE = 1024 };
static wasmlower_fiber *home, *fibers[LIVE];

static wasmlower_fiber *remember(void *value) {
  wasmlower_fiber_switch(home, NULL);
  wasmlower_fiber_switch(home, value);
  return home;
}

static wasmlower_fiber *start(void *stack, intptr_t value) {
  wasmlower_fiber *fiber = wasmlower_fiber_create(stack, STACK_SIZE, remember);
  wasmlower_fiber_switch(fiber, (void *)value);
  return fiber;
}

int main(void) {
  home = wasmlower_fiber_current();
  for (int i = 0; i < LIVE; i++)
    fibers[i] = start(malloc(STACK_SIZE), i);
  long long sum = 0;
  for (int i = 0; i < LIVE; i++)
    sum += (intptr_t)wasmlower_fiber_switch(fibers[i], NULL);
  printf("%d live, sum %lld\n", LIVE, sum);

  free(malloc(STACK_SIZE));
  const size_t pages = __builtin_wasm_memory_size(0);
  for (int i = 0; i < PASSING; i++) {
    void *stack = malloc(STACK_SIZE);
    wasmlower_fiber *fiber = start(stack, i);
    while (i % 2 && !wasmlower_fiber_is_finished(fiber))
      wasmlower_fiber_switch(fiber, NULL);
    free(stack);
  }
  printf("%d finished or abandoned, %zu pages more\n", PASSING,
         __builtin_wasm_memory_size(0) - pages);
}
