// Times the variants of free_list.c or errno.c in turn, and prints a line of
// nanoseconds per round.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 301, COUNT = 500000, VARIANTS = 4 };
unsigned long stock(long), ours(long), hand_written(long), stock_again(long);
static unsigned long (*const variants[VARIANTS])(long) = {
    stock, ours, hand_written, stock_again};

__attribute__((noinline)) void use(void *memory) {
  ((volatile long *)memory)[1]++;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void) {
  for (int variant = 0; variant < VARIANTS; variant++)
    variants[variant](COUNT);
  for (int round = 0; round < ROUNDS; round++) {
    for (int variant = 0; variant < VARIANTS; variant++) {
      double start = now();
      if (variants[variant](COUNT) != COUNT)
        abort();
      printf("%g ", (now() - start) / COUNT);
    }
    puts("");
  }
}
