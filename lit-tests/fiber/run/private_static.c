// A file-local thread-local whose address never escapes: the optimiser may
// prove that the suspend cannot write it and carry the value, not just the
// address, across.
// RUN: %migrate %s --bare

#include "rt.h"
static __thread int depth;
void case_thread_init(int index) { depth = index; }
__attribute__((leaf)) SUSPENDPOINT void fiber_yield(void);
int case_body(void) {
  depth = 7;
  fiber_yield();
  return depth != 1;
}
