// pthread_self() is declared const by glibc, yet must change across a suspend.
// RUN: %migrate %s

#include "rt.h"
#include <pthread.h>
void case_thread_init(int index) { (void)index; }
int case_body(void) {
  pthread_t before = pthread_self();
  fiber_yield();
  return pthread_equal(before, pthread_self()) != 0;
}
