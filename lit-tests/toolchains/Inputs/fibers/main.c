#include "workers.h"

#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

_Thread_local int count;
static ucontext_t scheduler, fiber;
static char stack[1 << 16];

void record(int *place, int amount) { *place += amount; }
void yield(void) { swapcontext(&fiber, &scheduler); }

static void *resume(void *result) {
  swapcontext(&scheduler, &fiber);
  *(int *)result = count;
  return NULL;
}

int main(void) {
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber, work, 0);
  int first, second;
  pthread_t thread;
  resume(&first);
  pthread_create(&thread, NULL, resume, &second);
  pthread_join(thread, NULL);
  printf("thread one has %d, thread two has %d\n", first, second);
}
