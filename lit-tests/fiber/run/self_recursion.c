// The optimiser turns a tail call of the function itself into a loop.
// RUN: %migrate %s --bare

#include "slot.h"
__attribute__((noinline)) int again(int left, int bad) {
  if (!left)
    return bad;
  bad += STALE();
  fiber_yield();
  return again(left - 1, bad);
}
static int pong(int left, int bad);
__attribute__((noinline)) int ping(int left, int bad) {
  bad += STALE();
  fiber_yield();
  return left ? pong(left - 1, bad) : bad;
}
static int pong(int left, int bad) { return ping(left, bad); }
int case_body(void) { return again(5, 0) + ping(5, 0); }
