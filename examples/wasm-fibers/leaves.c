// A generator that yields from inside a recursion.
#include <stdio.h>
#include <ucontext.h>

static ucontext_t consumer, producer;
static char stack[64 * 1024];
static int leaf;

static void walk(int low, int high) {
  if (low == high) {
    leaf = low;
    swapcontext(&producer, &consumer);
  } else {
    walk(low, (low + high) / 2);
    walk((low + high) / 2 + 1, high);
  }
}

int main(void) {
  getcontext(&producer);
  producer.uc_stack.ss_sp = stack;
  producer.uc_stack.ss_size = sizeof stack;
  producer.uc_link = &consumer;
  makecontext(&producer, (void (*)(void))walk, 2, 1, 5);

  printf("leaves:");
  while (leaf = 0, swapcontext(&consumer, &producer), leaf)
    printf(" %d", leaf);
  printf("\n");
}
