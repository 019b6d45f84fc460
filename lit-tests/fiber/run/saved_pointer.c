// A pointer that the program saved before the suspend must keep naming the old
// thread's copy.
// RUN: %migrate %s --bare

#include "slot.h"
int case_body(void) {
  int *saved = &slot;
  fiber_yield();
  return *saved != 0;
}
