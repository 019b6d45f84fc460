// A function with label addresses cannot be split, and is still right.
// RUN: %migrate %s --bare

#include "slot.h"
int case_body(void) {
  static void *const steps[] = {&&check, &&yield, &&check,
                                &&yield, &&check, &&stop};
  int bad = 0, next = 0;
  goto *steps[next++];
check:
  bad += STALE();
  goto *steps[next++];
yield:
  fiber_yield();
  goto *steps[next++];
stop:
  return bad;
}
