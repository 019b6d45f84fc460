// The program's own accessor, declared const and defined in another file, like
// __errno_location.
// RUN: %migrate %s %S/Inputs/const_accessor.c --all --bare

#include "rt.h"
__attribute__((const)) int *status_location(void);
void case_thread_init(int index) { *status_location() = index; }
int case_body(void) {
  int bad = *status_location() != 0;
  fiber_yield();
  return bad + (*status_location() != 1);
}
