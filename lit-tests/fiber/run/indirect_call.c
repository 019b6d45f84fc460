// The suspend point is called through a function pointer.
// RUN: %migrate %s --bare

#include "slot.h"
void (*volatile hook)(void) = fiber_yield;
int case_body(void) {
  int bad = STALE();
  hook();
  return bad + STALE();
}
