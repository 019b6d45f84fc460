// Clang reads a function-local thread_local's guard without
// llvm.threadlocal.address. A stale guard skips the constructor on the new
// thread.
// RUN: %migrate %s --bare

#include "rt.h"
static inline __attribute__((always_inline)) int owner() {
  thread_local int value = 100 + rt_thread_index();
  return *static_cast<int *>(rt_opaque(&value));
}
void case_thread_init(int) {}
int case_body() {
  int bad = owner() != 100;
  fiber_yield();
  return bad + (owner() != 101);
}
