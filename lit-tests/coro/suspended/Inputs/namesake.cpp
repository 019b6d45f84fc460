// Each copy of this file has a static coroutine with the same name and the same
// size of frame, and another variable.
#include "tasks.h"

struct Plain {};

[[gnu::noinline]] static Linked<Plain> waits(void *volatile &frame) {
  int VARIABLE = in(VALUE);
  co_await Park{frame};
  out(VARIABLE);
}

void START(void *volatile &frame) { waits(frame).handle.resume(); }
