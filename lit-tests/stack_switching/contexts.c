// makecontext takes a function of any number of words, whatever it is told.
// RUN: %native -w %s -o %t && %t | FileCheck %s
// RUN: %fibers -w %s -o %t.wasm && %wasi %t.wasm | FileCheck %s
// RUN: %fibers -w -O2 %s -o %t.wasm && %wasi %t.wasm | FileCheck %s
// RUN: not %wasi %t.wasm wide 2>&1 | FileCheck %s --check-prefix=WIDE
// CHECK: none one 1 result 1 2 first 1 done
// WIDE: wasmlower: the parameters and the result of a function for makecontext
#include <stdio.h>
#include <ucontext.h>

static void none(void) { printf("none "); }
static void one(int a) { printf("one %d ", a); }
static void *result(int a, int b) {
  return printf("result %d %d ", a, b), NULL;
}
static int first(int a, int, int, int) { return printf("first %d ", a); }
static void wide(double) {}

static void run(void (*function)(void), int count) {
  static char stack[65536];
  ucontext_t home, away;
  getcontext(&away);
  away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  away.uc_link = &home;
  makecontext(&away, function, count, 1, 2, 3);
  swapcontext(&home, &away);
}

int main(int count, char **) {
  run(count > 1 ? (void (*)(void))wide : none, 1);
  run((void (*)(void))one, 3);
  run((void (*)(void))result, 2);
  run((void (*)(void))first, 1);
  puts("done");
}
