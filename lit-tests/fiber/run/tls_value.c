// Reads an exported thread-local by value only, before and after a suspend.
// RUN: %migrate %s --bare

#include "slot.h"
int case_body(void) {
  int bad = slot != 0;
  fiber_yield();
  return bad + (slot != 1);
}
