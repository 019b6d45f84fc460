// Nested loops, a jump into a loop, a switch, a variable-length array and a
// chosen address.
// RUN: %migrate %s --bare

#include "slot.h"
static __thread int other;
__attribute__((noinline)) static int loops(int count) {
  int bad = 0, sum = 0, i = 0;
  if (count & 1)
    goto inside;
  for (; i < count; i++) {
    for (int j = 0; j < count; j++)
      sum += slot - rt_thread_index();
    fiber_yield();
  inside:
    for (int j = 0; j < count; j++)
      other += slot;
    switch (i % 3) {
    case 0:
      fiber_yield();
    case 1:
      bad += STALE();
      break;
    default:
      continue;
    }
    char buffer[count];
    buffer[i] = slot;
    bad += *(char *)rt_opaque(&buffer[i]) != rt_thread_index();
  }
  return bad + sum;
}
__attribute__((noinline)) static int chosen(int which) {
  other = rt_thread_index();
  fiber_yield();
  other = rt_thread_index();
  return *(which ? &slot : &other) != rt_thread_index();
}
int case_body(void) { return loops(5) + loops(6) + chosen(0) + chosen(1); }
