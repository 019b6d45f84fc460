// Sleeps until an absolute time by sleeping for as long as is left. wasi-libc
// leaves that to the engine, but Wasmi refuses it, Node.js hangs if the time
// has passed, and wasip2 can wait only on the monotonic clock.
#include <errno.h>
#include <time.h>

// wasi-libc's own function gets another name, and loses its alias.
#define clock_nanosleep __wasmlower_sleep_in_host
#undef weak_alias
#define weak_alias(old, new)
#include <libc/time/clock_nanosleep.c>
#undef clock_nanosleep

enum { SECOND = 1000000000 };

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                    struct timespec *rest) {
  if (time->tv_nsec < 0 || time->tv_nsec >= SECOND)
    return EINVAL;
  if (flags != TIMER_ABSTIME) {
    // An interval is the same on both clocks.
    return __wasmlower_sleep_in_host(
        clock == CLOCK_REALTIME ? CLOCK_MONOTONIC : clock, flags, time, rest);
  }
  for (struct timespec now;;) {
    if (clock_gettime(clock, &now))
      return ENOTSUP;
    if (now.tv_sec > time->tv_sec ||
        (now.tv_sec == time->tv_sec && now.tv_nsec >= time->tv_nsec))
      return 0;
    const int borrow = time->tv_nsec < now.tv_nsec;
    const time_t seconds = time->tv_sec - now.tv_sec - borrow;
    // A distant time would overflow the engine's count of nanoseconds.
    const struct timespec left = {seconds < SECOND ? seconds : SECOND,
                                  time->tv_nsec - now.tv_nsec +
                                      borrow * SECOND};
    const int error = __wasmlower_sleep_in_host(CLOCK_MONOTONIC, 0, &left, 0);
    if (error)
      return error;
  }
}

__attribute__((
    __weak__,
    __alias__(
        "clock_nanosleep"))) __typeof__(clock_nanosleep) __clock_nanosleep;
