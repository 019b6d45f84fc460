// Boost.Fiber's shared_work scheduler resumes a fiber on whichever thread is
// free. Each fiber checks, after every yield, that the thread-local it sees
// belongs to the thread it runs on.
#include <boost/fiber/all.hpp>

#include <atomic>
#include <cstdio>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace fibers = boost::fibers;

struct Worker {
  long id;
};
thread_local Worker worker;

static std::atomic<int> migrations, mistakes;

// Out of line, so that it is given an address and not a value.
[[gnu::noinline]] void check(const Worker &seen) {
  mistakes += seen.id != syscall(SYS_gettid);
}

static void work() {
  while (migrations < 1000) {
    long before = syscall(SYS_gettid);
    boost::this_fiber::yield();
    migrations += before != syscall(SYS_gettid);
    check(worker);
  }
}

static void run_thread() {
  worker.id = syscall(SYS_gettid);
  fibers::use_scheduling_algorithm<fibers::algo::shared_work>();
  std::vector<fibers::fiber> own;
  for (int i = 0; i < 8; i++)
    own.emplace_back(work);
  for (fibers::fiber &fiber : own)
    fiber.join();
}

int main() {
  std::thread other(run_thread);
  run_thread();
  other.join();
  std::printf("%d uses of another thread's variable\n", mistakes.load());
  return mistakes != 0;
}
