// A monotonic clock on which a stop in the debugger is short. QCoro's tests
// time out after five seconds, and then leave coroutines that crash.

#include <atomic>
#include <ctime>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" int clock_gettime(clockid_t clock, timespec *time) noexcept {
  constexpr long second = 1'000'000'000, longest_step = second / 20;
  static std::atomic<long> last, skipped;
  int status = syscall(SYS_clock_gettime, clock, time);
  if (status != 0 || clock != CLOCK_MONOTONIC)
    return status;
  long now = time->tv_sec * second + time->tv_nsec;
  if (long before = last.exchange(now); before && now - before > longest_step)
    skipped += now - before - longest_step;
  now -= skipped;
  *time = {now / second, now % second};
  return 0;
}
