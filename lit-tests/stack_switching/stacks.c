// A fiber restarts on its own stack, and a program's canary in it survives.
// RUN: %agree %s --modes portable-fibers | FileCheck %s
// CHECK: life 3
// CHECK-NEXT: canary dead
// CHECK-NEXT: jumped to a stack in main's frame
#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 15 };
static ucontext_t home, task, inner;
static unsigned stack[STACK_SIZE / sizeof(unsigned)] = {0xdead};
static char *lent;
static jmp_buf in_inner;

static void prepare(ucontext_t *context, void *memory) {
  context->uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_SIZE};
  context->uc_link = &home;
}

static void wait_for_jump(void) {
  if (!setjmp(in_inner))
    swapcontext(&inner, &home);
  puts("jumped to a stack in main's frame");
}

static void live(int life) {
  printf("life %d\n", life);
  swapcontext(&task, &home);
  ucontext_t *const next = life < 3 ? &task : &inner;
  getcontext(next);
  prepare(next, life < 3 ? (char *)stack : lent);
  if (life < 3)
    makecontext(next, (void (*)(void))live, 1, life + 1);
  else
    makecontext(next, wait_for_jump, 0);
  setcontext(next);
  puts("ran on");
}

int main(void) {
  char pool[STACK_SIZE];
  lent = pool;
  getcontext(&task);
  prepare(&task, stack);
  makecontext(&task, (void (*)(void))live, 1, 1);
  for (int round = 0; round < 4; round++)
    swapcontext(&home, &task);
  printf("canary %x\n", stack[0]);
  static volatile int is_back;
  getcontext(&home);
  if (!is_back++)
    longjmp(in_inner, 1);
}
