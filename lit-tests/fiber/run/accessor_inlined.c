// A small accessor with no suspend of its own is inlined on both sides of one.
// RUN: %migrate %s --bare

#include "slot.h"
static inline int *mine(void) { return &slot; }
int case_body(void) {
  int bad = *(int *)rt_opaque(mine()) != 0;
  fiber_yield();
  return bad + (*(int *)rt_opaque(mine()) != 1);
}
