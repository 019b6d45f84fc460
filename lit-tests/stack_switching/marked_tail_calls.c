// A function that is marked as never suspending keeps its tail calls. If the
// mark is wrong of one of those, the switch works.
// RUN: %fibers -O2 -mtail-call %s -o %t.wasm && %wasi %t.wasm | FileCheck %s
// CHECK: 10000000 after a switch 21
#include <stdio.h>
#include <wasmlower/fiber.h>

typedef int Step(int left, int sum);
static wasmlower_fiber *home;
static Step *volatile last;

static wasmlower_fiber *work(void *) { return printf("after a switch "), home; }

static int stop(int, int sum) { return sum; }

static int switch_and_stop(int, int sum) {
  static char stack[65536];
  home = wasmlower_fiber_current();
  wasmlower_fiber_switch(wasmlower_fiber_create(stack, sizeof stack, work), 0);
  return sum + 1;
}

WASMLOWER_NEVER_SUSPENDS static int add(int left, int sum) {
  Step *volatile next = left == 1 ? last : add;
  __attribute__((musttail)) return next(left - 1, sum + 2);
}

int main(void) {
  last = stop;
  printf("%d ", add(5000000, 0));
  last = switch_and_stop;
  printf("%d\n", add(10, 0));
}
