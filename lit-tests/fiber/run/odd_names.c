// Thread-locals whose symbols need quoting, are weak, or are aliases.
// RUN: %migrate %s --bare

#include "rt.h"
__thread int spaced __asm__("my $variable 1");
__attribute__((weak)) __thread int replaceable;
__thread int original;
extern __thread int second __attribute__((alias("original")));
void case_thread_init(int index) { spaced = replaceable = original = index; }
static int read(int *address) { return *(int *)rt_opaque(address); }
int case_body(void) {
  int bad = read(&spaced) + read(&replaceable) + read(&second);
  fiber_yield();
  return bad + 3 - read(&spaced) - read(&replaceable) - read(&second);
}
