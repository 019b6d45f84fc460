// The suspend is two unmarked, non-inlined calls away, in the same file.
// RUN: %migrate %s --bare

#include "slot.h"
__attribute__((noinline)) static void wait_inner(void) {
  fiber_yield();
  rt_opaque(0);
}
__attribute__((noinline)) void wait_outer(void) {
  wait_inner();
  rt_opaque(0);
}
int case_body(void) {
  int bad = STALE();
  wait_outer();
  return bad + STALE();
}
