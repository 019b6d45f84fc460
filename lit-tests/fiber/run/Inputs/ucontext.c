/* The runtime of rt.h on ucontext, with a 64 KiB fiber stack above a guard
   page. Build it separately, without LTO. */
#include "rt.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
enum { STACK = 64 * 1024, GUARD = 64 * 1024 };
static ucontext_t fiber, home[2];
static sem_t turn[2];
static volatile int current, done, errors;
void fiber_yield(void) { swapcontext(&fiber, &home[current]); }
int fiber_yield_index(void) {
  fiber_yield();
  return current;
}
int rt_thread_index(void) { return current; }
void *rt_opaque(const volatile void *p) { return (void *)p; }
static void entry(void) {
  errors = case_body();
  done = 1;
  fiber_yield();
}
static sem_t ready;
static void *worker(void *arg) {
  int me = (int)(long)arg;
  case_thread_init(me);
  sem_post(&ready);
  for (;;) {
    sem_wait(&turn[me]);
    if (!done) {
      current = me;
      swapcontext(&home[me], &fiber);
    }
    int finished = done;
    sem_post(&turn[!me]);
    if (finished)
      return 0;
  }
}
int main(void) {
  char *mem = mmap(0, GUARD + STACK, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(mem, GUARD, PROT_NONE);
  getcontext(&fiber);
  fiber.uc_stack.ss_sp = mem + GUARD;
  fiber.uc_stack.ss_size = STACK;
  makecontext(&fiber, entry, 0);
  pthread_t t[2];
  sem_init(&ready, 0, 0);
  for (long i = 0; i < 2; i++) {
    sem_init(&turn[i], 0, 0);
    pthread_create(&t[i], 0, worker, (void *)i);
    sem_wait(&ready);
  }
  sem_post(&turn[0]);
  for (int i = 0; i < 2; i++)
    pthread_join(t[i], 0);
  if (errors)
    printf("WRONG (%d)\n", errors);
  else
    puts("ok");
  return errors != 0;
}
