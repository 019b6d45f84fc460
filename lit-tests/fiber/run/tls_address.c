// Takes the address of a thread-local before and after a suspend.
// RUN: %migrate %s --bare

#include "slot.h"
int case_body(void) {
  int bad = STALE();
  fiber_yield();
  return bad + STALE();
}
