// Boost.Fiber, whose switches are in a library without debug info, on two
// threads.
//
// RUN: %build --driver-mode=g++ -O2 %s -lboost_fiber -lboost_context -o %t
// RUN: %compare --only=gdb-live,lldb-core %s %t

#include "known.h"
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/mutex.hpp>
#include <boost/fiber/operations.hpp>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

using boost::fibers::fiber;

static boost::fibers::mutex held;
static sem_t is_blocked;

DEFINE_WORK(id < 3 ? held.lock() : boost::this_fiber::yield())

fiber *stuck, *finished;

static void run(long id) {
  outer(id);
  if (id == 5) {
    sem_post(&is_blocked);
    pause();
  }
}

static fiber *start(long id, const char *state) {
  declare(id, state);
  return new fiber(run, id);
}

static void *second_thread(void *) {
  start(2, "suspended");
  start(5, "gone")->join();
  return nullptr;
}

int main() {
  held.lock();
  sem_init(&is_blocked, 0, 0);
  pthread_t thread;
  pthread_create(&thread, nullptr, second_thread, nullptr);
  sem_wait(&is_blocked);
  stuck = start(1, "suspended");
  // Until it is joined, the library keeps it suspended at its end.
  finished = start(3, "gone");
  start(4, "gone")->join();
  stop();
}

// CHECK:      2 fibers at
// CHECK:      boost::fibers::mutex::lock in libboost_fiber
// CHECK-NEXT: inner at
// CHECK:      1 thread stack at
// CHECK:      second_thread at
// Each thread also has the library's dispatcher.
// CHECK:      4 suspended fibers in all
// CHECK-NEXT: note: thread 2 is running a fiber

// COMMAND: fiber-backtrace -full stuck
// CHECK: triple = 3
// COMMAND: fiber-backtrace finished
// CHECK: this fiber has finished
