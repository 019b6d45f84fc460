// Boost.Context and Boost.Fiber need no marks, and what they do inside draws no
// warning.
// REQUIRES: fiber-runtimes
// RUN: %native -std=c++17 -idirafter /usr/include -Wno-deprecated-declarations -g -S -emit-llvm %s -o %t.ll 2>&1 | FileCheck %s --implicit-check-not=warning:

#include <boost/context/fiber.hpp>
#include <boost/fiber/all.hpp>
#include <mutex>

namespace fibers = boost::fibers;
std::mutex mutex;

void resumes(boost::context::fiber &other) {
  std::lock_guard held(mutex);
  // CHECK: boost_warnings.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [held-lock]
  other = std::move(other).resume();
}

int pops(fibers::buffered_channel<int> &channel) {
  std::lock_guard held(mutex);
  // CHECK: boost_warnings.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [held-lock]
  return channel.value_pop();
}

void sleeps(void (*work)()) {
  try {
    work();
  } catch (...) {
    // CHECK: boost_warnings.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [in-handler]
    boost::this_fiber::sleep_for(std::chrono::seconds(1));
  }
}

// None of these is a fault.
void fails(fibers::promise<int> &promise, void (*work)()) {
  try {
    work();
  } catch (...) {
    promise.set_exception(std::current_exception());
  }
}
void waits(fibers::condition_variable_any &ready, fibers::mutex &own) {
  std::unique_lock held(mutex);
  ready.wait(held);
  fibers::fiber([] {}).detach();
  held.unlock();
  std::lock_guard other(own);
  fibers::async([] { return 1; }).get();
}
