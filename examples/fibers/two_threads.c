// A fiber runs first on the main thread, and then on a second one.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

static ucontext_t fiber, scheduler;
static _Thread_local char thread_name[16];

static void work(void) {
  for (int step = 1;; step++) {
    printf("step %d runs on %s\n", step, thread_name);
    swapcontext(&fiber, &scheduler); // Another thread may resume the fiber.
  }
}

static void *resume(void *name) {
  strcpy(thread_name, name);
  swapcontext(&scheduler, &fiber);
  return NULL;
}

int main(void) {
  static char stack[1 << 16];
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber, work, 0);

  resume("thread one");
  pthread_t second;
  pthread_create(&second, NULL, resume, "thread two");
  pthread_join(second, NULL);
}
