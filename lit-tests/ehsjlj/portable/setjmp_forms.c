// RUN: %agree %s --modes portable --flags=-pedantic-errors | FileCheck %s
// RUN: %agree %s --modes portable-eh --flags=-xc++ --levels 2
// RUN: clang --target=wasm32-wasi --config=%portable-config %s -o %t.wasm
// RUN: %wasi %t.wasm | FileCheck %s
// RUN: %portable -std=c89 -pedantic-errors -Wall -Werror -fsyntax-only -include setjmp.h -xc %S/Inputs/apply.c
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

static jmp_buf plain;
static sigjmp_buf masked;

__attribute__((noinline)) static void through_copy(void) {
  jmp_buf copy;
  memcpy(copy, plain, sizeof copy);
  longjmp(copy, 0);
}

int main(void) {
  volatile int saves_mask = 0;
  switch (setjmp(plain)) {
  case 0:
    through_copy();
  case 1:
    puts("zero becomes one");
  }
  if (_setjmp(plain) == 0)
    _longjmp(plain, -1);
  if (sigsetjmp(masked, saves_mask++) == 0)
    siglongjmp(masked, 2);
  // CHECK: zero becomes one
  // CHECK: evaluated 1 time
  printf("evaluated %d time\n", saves_mask);
  return 0;
}
