// The suspend is hidden in an unmarked function of another file; this file
// calls nothing marked.
// RUN: %migrate %s %S/Inputs/lock.c --all --bare

#include "slot.h"
void lock_somewhere(void);
int case_body(void) {
  int bad = STALE();
  lock_somewhere();
  return bad + STALE();
}
