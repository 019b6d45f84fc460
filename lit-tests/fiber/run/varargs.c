// va_start and va_arg run after a suspend in a variadic function.
// RUN: %migrate %s --bare

#include "slot.h"
#include <stdarg.h>
__attribute__((noinline)) int sum(int n, ...) {
  int bad = STALE(), total = 0;
  fiber_yield();
  va_list ap;
  va_start(ap, n);
  while (n--) {
    total += va_arg(ap, int);
    fiber_yield();
    bad += STALE();
  }
  va_end(ap);
  return bad + (total != 28);
}
int case_body(void) { return sum(7, 1, 2, 3, 4, 5, 6, 7); }
