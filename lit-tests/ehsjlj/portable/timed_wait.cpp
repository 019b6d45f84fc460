// A wait for an absolute time works on each engine, for either clock, and also
// if that time has passed.
// RUN: %native --driver-mode=g++ %s -o %t && %t | FileCheck %s
// RUN: %portable --driver-mode=g++ -O2 %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// CHECK: wait_for 1 1
// CHECK-COUNT-2: condition 1 1, sleep 1 1, passed 1
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <initializer_list>
#include <mutex>
#include <pthread.h>

static timespec in_milliseconds(clockid_t clock, int count) {
  timespec now;
  clock_gettime(clock, &now);
  const long long time = now.tv_nsec + count * 1'000'000LL + 1'000'000'000;
  return {now.tv_sec - 1 + time / 1'000'000'000, long(time % 1'000'000'000)};
}

static bool has_come(clockid_t clock, timespec time) {
  const timespec now = in_milliseconds(clock, 0);
  return std::pair(now.tv_sec, now.tv_nsec) >=
         std::pair(time.tv_sec, time.tv_nsec);
}

int main() {
  using namespace std::chrono;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto end = steady_clock::now() + 20ms;
  const bool is_met =
      std::condition_variable().wait_for(lock, 20ms, [] { return false; });
  printf("wait_for %d %d\n", !is_met, steady_clock::now() >= end);

  for (clockid_t clock : {CLOCK_REALTIME, CLOCK_MONOTONIC}) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock);
    pthread_cond_t condition;
    pthread_cond_init(&condition, &attributes);
    timespec time = in_milliseconds(clock, 20);
    int status =
        pthread_cond_timedwait(&condition, mutex.native_handle(), &time);
    printf("condition %d %d, ", status == ETIMEDOUT, has_come(clock, time));

    time = in_milliseconds(clock, 20);
    status = clock_nanosleep(clock, TIMER_ABSTIME, &time, nullptr);
    printf("sleep %d %d, ", status == 0, has_come(clock, time));
    printf("passed %d\n",
           !clock_nanosleep(clock, TIMER_ABSTIME, &time, nullptr));
  }
}
