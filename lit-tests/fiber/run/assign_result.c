// The value of a suspending call is assigned and added to a thread-local in one
// expression. C leaves the order open; a fiber wants the thread it resumed on.
// RUN: %migrate %s --bare --stock-is-right

#include "rt.h"
__thread int cell;
static int *copy[2];
void case_thread_init(int index) { copy[index] = &cell; }
__attribute__((noinline)) static int assign(void) {
  cell = 4 + fiber_yield_index();
  return *copy[1] != 5;
}
__attribute__((noinline)) static int add(void) {
  cell += 7 + fiber_yield_index();
  return *copy[0] != 7;
}
int case_body(void) {
  int bad = assign();
  return bad + 2 * add();
}
