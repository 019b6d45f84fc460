// In log.add(suspending()), C++17 evaluates the object first, so the old
// thread's object is the right one. A fix must not change that; a warning would
// help.
// RUN: %migrate %s --bare --stock-is-right

#include "rt.h"
struct Log {
  int last;
  __attribute__((noinline)) void add(int v) { last = v; }
};
thread_local Log log_of_thread;
static Log *copy[2];
void case_thread_init(int index) { copy[index] = &log_of_thread; }
int case_body() {
  log_of_thread.add(8 + fiber_yield_index());
  return copy[0]->last != 9;
}
