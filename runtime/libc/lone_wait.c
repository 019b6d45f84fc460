// Replaces two of wasi-libc's functions for a program without threads, which
// take each deadline for one of CLOCK_REALTIME.
#include "pthread_impl.h"

#include <common/clock.h>

int pthread_cond_init(pthread_cond_t *restrict condition,
                      const pthread_condattr_t *restrict attributes) {
  // The highest bit is the other attribute.
  condition->_c_clock = attributes ? attributes->__attr & INT_MAX : 0;
  return 0;
}

// No other thread could signal, so the wait lasts until the deadline.
int __pthread_cond_timedwait(pthread_cond_t *restrict condition,
                             pthread_mutex_t *restrict mutex,
                             const struct timespec *restrict deadline) {
  if (!mutex->_m_count)
    return EPERM;
  const int is_monotonic = condition->_c_clock == (int)CLOCK_MONOTONIC->id;
  const clockid_t clock = is_monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME;
  return clock_nanosleep(clock, TIMER_ABSTIME, deadline, 0) ?: ETIMEDOUT;
}

weak_alias(__pthread_cond_timedwait, pthread_cond_timedwait);
