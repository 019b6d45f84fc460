// An address may serve the next iteration only on paths that do not suspend.
// RUN: %migrate %s --bare

#include "slot.h"
static volatile int thread;
static int stale(void) { return slot != thread; }
static void move(void) {
  fiber_yield();
  thread = rt_thread_index();
}

__attribute__((noinline)) static int never_at_the_end(int count) {
  int bad = 0;
  move();
  while (count--) {
    bad += stale();
    move();
    bad += stale();
  }
  return bad + stale();
}

__attribute__((noinline)) static int sometimes_at_the_end(int count) {
  int bad = stale();
  while (count--) {
    bad += stale();
    if (count % 3 == 0)
      move();
  }
  return bad + stale();
}

__attribute__((noinline)) static int between_loops(int count) {
  int bad = stale();
  for (int outer = 0; outer < count; outer++) {
    move();
    for (int inner = 0; inner < outer; inner++) {
      bad += stale();
      if (inner & 1)
        move();
      bad += stale();
    }
  }
  return bad;
}

int case_body(void) {
  int bad = never_at_the_end(rt_thread_index() + 5);
  bad += sometimes_at_the_end(rt_thread_index() + 8);
  return bad + between_loops(rt_thread_index() + 5);
}
