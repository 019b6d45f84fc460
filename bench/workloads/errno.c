// Clears errno before each opaque call and tests it after, as a loop around
// strtol does. Built like free_list.c.
#include <errno.h>

#ifdef HAND_WRITTEN
__attribute__((noinline)) static int *mine(void) {
  int *address = &errno;
  __asm__ volatile("" : "+r"(address));
  return address;
}
#else
static int *mine(void) { return &errno; }
#endif

void use(void *memory);

unsigned long RUN(long count) {
  unsigned long succeeded = 0;
  long memory[2] = {0};
  while (count--) {
    *mine() = 0;
    use(memory);
    succeeded += *mine() == 0;
  }
  return succeeded;
}
