// Five million passes over a suspend point on a 64 KiB stack; one pass in
// 50,001 really migrates. Any stack growth per pass overflows.
// RUN: %migrate %s --bare

#include "slot.h"
SUSPENDPOINT __attribute__((noinline)) void maybe_yield(long i) {
  if (i % 50001 == 0)
    fiber_yield();
}
int case_body(void) {
  int bad = 0;
  for (long i = 0; i < 5000000; i++) {
    maybe_yield(i);
    bad |= STALE();
  }
  return bad;
}
