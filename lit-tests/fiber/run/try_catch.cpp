// A suspend point that throws on the new thread: the destructor and the handler
// read a thread-local.
// RUN: %migrate %s

#include "slot.h"
SUSPENDPOINT __attribute__((noinline)) void yield_then_throw() {
  fiber_yield();
  throw 7;
}
struct Check {
  int &bad;
  ~Check() { bad += STALE(); }
};
int case_body() {
  int bad = STALE();
  try {
    Check check{bad};
    yield_then_throw();
    bad += 100;
  } catch (int v) {
    bad += (v != 7) + STALE();
  }
  return bad;
}
