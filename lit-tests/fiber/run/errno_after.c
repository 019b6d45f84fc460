// A failing libc call after a suspend must be seen through errno.
// RUN: %migrate %s

#include "rt.h"
#include <errno.h>
#include <unistd.h>
void case_thread_init(int index) { (void)index; }
int case_body(void) {
  errno = 0;
  fiber_yield();
  close(-1);
  return errno != EBADF;
}
