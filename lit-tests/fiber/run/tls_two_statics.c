// Two different file-local thread-locals, each read once: the IR shares no
// address, but the back end can share the thread pointer or the module's TLS
// base.
// RUN: %migrate %s --bare

#include "rt.h"
static __thread int first, second;
void case_thread_init(int index) {
  first = index;
  second = 10 + index;
}
int case_body(void) {
  int bad = *(int *)rt_opaque(&first) != 0;
  fiber_yield();
  return bad + (*(int *)rt_opaque(&second) != 11);
}
