// A generator that yields from the depth that `mode` gives, and its consumer.
#include <wasmlower/fiber.h>

enum { YIELDS = 1000 };

static wasmlower_fiber *consumer;
static unsigned depth;
static _Alignas(16) char stack[64 * 1024];

__attribute__((noinline)) static unsigned descend(unsigned left, unsigned sum) {
  if (left > 1)
    return descend(left - 1, sum + left) % (left + 2);
  // The compiler must not see that this never ends, or it would drop the
  // recursion.
  while (depth)
    sum += (unsigned)wasmlower_fiber_switch(consumer, (void *)sum);
  return sum;
}

static wasmlower_fiber *produce(void *) { return (void *)descend(depth, 0); }

unsigned consume(int mode, int size) {
  consumer = wasmlower_fiber_current(), depth = mode;
  wasmlower_fiber *producer =
      wasmlower_fiber_create(stack, sizeof stack, produce);
  unsigned sum = 0;
  for (unsigned i = 0; i < YIELDS * size; i++)
    sum ^= (unsigned)wasmlower_fiber_switch(producer, (void *)i);
  return sum;
}

#ifndef FOR_ASYNCIFY
unsigned bench(int mode, int size) { return consume(mode, size); }
#endif
