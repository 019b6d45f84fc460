// A program says that its longjmps stay in their fibers, and they then count as
// no switch.
// RUN: %fibers -O2 %s -o %t.wasm -Wl,--wasmlower-remarks 2>&1 | FileCheck %s --check-prefix=UNMARKED
// RUN: %wasi %t.wasm across | FileCheck %s --check-prefixes=CHECK,ACROSS
// UNMARKED: remark: `parse` may suspend
// CHECK: jumped 1
// CHECK-NEXT: jumped 2
// ACROSS-NEXT: jumped to main
//
// RUN: %fibers -O2 -flto -DMARKED %s -o %t.wasm -Wl,--wasmlower-remarks 2>&1 | FileCheck %s --check-prefix=MARKED --implicit-check-not='`parse` may'
// RUN: %wasi --node %t.wasm | FileCheck %s
// RUN: not %wasi %t.wasm across 2>&1 | FileCheck %s --check-prefix=STOPS --implicit-check-not='jumped to main'
// MARKED: remark: `work` may suspend
// STOPS: wasmlower: a longjmp goes to another fiber, which WASMLOWER_LONGJMPS_STAY_IN_FIBER rules out
#include <setjmp.h>
#include <stdio.h>
#include <wasmlower/fiber.h>

#ifdef MARKED
WASMLOWER_LONGJMPS_STAY_IN_FIBER
#endif

static wasmlower_fiber *home;
static jmp_buf in_main;

__attribute__((noinline)) static void expect(jmp_buf target, int value) {
  if (value)
    longjmp(target, value);
}

__attribute__((noinline)) static void parse(jmp_buf target, int value) {
  expect(target, value);
  fflush(stdout);
}

static wasmlower_fiber *work(void *goes_across) {
  jmp_buf own;
  const int value = setjmp(own);
  if (value)
    printf("jumped %d\n", value);
  wasmlower_fiber_switch(home, NULL);
  parse(own, value < 2 ? value + 1 : 0);
  parse(in_main, !!goes_across);
  return home;
}

int main(int count, char **arguments) {
  static char stack[8192];
  if (setjmp(in_main))
    return puts("jumped to main"), 0;
  home = wasmlower_fiber_current();
  wasmlower_fiber *const fiber =
      wasmlower_fiber_create(stack, sizeof stack, work);
  while (!wasmlower_fiber_is_finished(fiber))
    wasmlower_fiber_switch(fiber, arguments[1]);
}
