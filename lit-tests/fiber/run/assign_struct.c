// A struct returned by a suspending call is assigned to a thread-local, and a
// thread-local array is indexed by such a call. C leaves the order open; a
// fiber wants the new thread.
// RUN: %migrate %s --bare

#include "rt.h"
struct Big {
  long v[4];
};
__thread struct Big big;
static struct Big *copy[2];
void case_thread_init(int index) {
  copy[index] = &big;
  big.v[0] = 50 + index;
}
SUSPENDPOINT __attribute__((noinline)) struct Big fetch(void) {
  fiber_yield();
  return (struct Big){{1, 2, 3, 4}};
}
__attribute__((noinline)) static int assign(void) {
  big = fetch();
  return copy[1]->v[3] != 4;
}
__attribute__((noinline)) static int lookup(void) {
  copy[0]->v[0] = 50;
  return big.v[fiber_yield_index()] != 50;
}
int case_body(void) {
  int bad = assign();
  return bad + 2 * lookup();
}
