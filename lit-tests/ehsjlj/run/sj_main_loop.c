// A local of main stays alive when Emscripten leaves main for its event loop.
// RUN: %agree %s --modes js --levels 2 | FileCheck %s
// CHECK: state 42

#include <setjmp.h>
#include <stdio.h>
#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#else
#define emscripten_set_main_loop_arg(tick, state, rate, forever) tick(state)
#define emscripten_cancel_main_loop()
#endif
jmp_buf env;
__attribute__((noinline, weak)) void fill(int *values, int count, int value) {
  while (count--)
    values[count] = value;
}
__attribute__((noinline, weak)) void tick(void *state) {
  int scratch[64];
  fill(scratch, 64, -1);
  printf("state %d\n", ((int *)state)[3]);
  emscripten_cancel_main_loop();
}
int main(void) {
  if (setjmp(env))
    return 1;
  int state[16];
  fill(state, 16, 42);
  emscripten_set_main_loop_arg(tick, state, 100, 1);
}
