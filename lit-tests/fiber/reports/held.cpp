// A lock or a caught exception that is held across a suspend draws a warning.
// RUN: %native -std=c++20 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %native -std=c++20 -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:

#include <exception>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <wasmlower/fiber.h>

WASMLOWER_SUSPENDPOINT void yield();
WASMLOWER_SUSPENDPOINT void park_and_unlock(std::unique_lock<std::mutex> &);
bool opaque();
std::mutex one, other;
static void waits() { yield(); }

void guarded() {
  // CHECK:      held.cpp:[[@LINE+4]]:3: warning: {{.*}} lock is held across this suspend{{.*}} [held-lock]
  // CHECK-NEXT: held.cpp:[[@LINE+2]]:19: note: the lock is taken here
  // CHECK-NEXT: held.cpp:[[@LINE+2]]:3: note: the fiber may suspend here, in `waits`, which leads to `yield`
  std::lock_guard held(one);
  waits();
  waits();
}

void by_hand(pthread_mutex_t *mutex) {
  pthread_mutex_lock(mutex);
  // CHECK: held.cpp:[[@LINE+2]]:{{.*}} warning: {{.*}} [held-lock]
  while (opaque())
    yield();
  pthread_mutex_unlock(mutex);
}

void reading(std::shared_mutex &mutex) {
  std::shared_lock held(mutex);
  // CHECK: held.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [held-lock]
  yield();
}

void both() {
  std::scoped_lock held(one, other);
  // CHECK: held.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [held-lock]
  yield();
}

void only_the_inner_is_released() {
  std::lock_guard outer(one);
  {
    std::unique_lock inner(other);
    inner.unlock();
  }
  // CHECK:      held.cpp:[[@LINE+2]]:{{.*}} warning: {{.*}} [held-lock]
  // CHECK-NEXT: held.cpp:[[@LINE-6]]:{{.*}} note: the lock is taken here
  yield();
}

static void wait(std::unique_lock<std::mutex> &held) {
  held.unlock();
  yield();
  held.lock();
}

void waits_on_one_of_two() {
  std::lock_guard outer(one);
  std::unique_lock inner(other);
  // CHECK:      held.cpp:[[@LINE+2]]:{{.*}} warning: {{.*}} [held-lock]
  // CHECK-NEXT: held.cpp:[[@LINE-3]]:{{.*}} note: the lock is taken here
  wait(inner);
}

struct Connection {
  std::mutex mutex;
  void read() { yield(); }
  void lock_is_first_field() {
    mutex.lock();
    // CHECK: held.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [held-lock]
    read();
  }
};
auto emitted = &Connection::lock_is_first_field;

void handles() {
  try {
    opaque();
  } catch (const std::exception &) {
    try {
      opaque();
    } catch (...) {
    }
    // CHECK:      held.cpp:[[@LINE+3]]:5: warning: {{.*}} inside a `catch` handler{{.*}} [in-handler]
    // CHECK-NEXT: held.cpp:[[@LINE-6]]:{{.*}} note: the exception is caught here
    // CHECK-NEXT: held.cpp:[[@LINE+1]]:5: note: the fiber may suspend here, in `yield`
    yield();
  }
}

// None of these is a fault.
void scoped() {
  {
    std::scoped_lock held(one, other);
  }
  yield();
  std::unique_lock held(one);
  auto moved = std::move(held);
  moved.unlock();
  yield();
  moved.lock();
}
void condition_variable() {
  std::unique_lock held(one);
  while (opaque())
    wait(held);
  park_and_unlock(held);
}
void correlated(bool locks) {
  if (locks)
    one.lock();
  opaque();
  if (locks)
    one.unlock();
  yield();
}
void unlock_elsewhere(std::mutex &);
void hands_over() {
  one.lock();
  unlock_elsewhere(one);
  yield();
}
WASMLOWER_FIBER_WARN("no-held-lock") void silences_its_lambda(int) {
  [] {
    std::lock_guard held(one);
    yield();
  }();
}
void calls_back(const std::function<void()> &callback) {
  std::lock_guard held(one);
  callback();
}
void after_a_throw() {
  try {
    std::lock_guard held(one);
    opaque();
  } catch (const std::exception &error) {
    error.what();
  }
  yield();
}
