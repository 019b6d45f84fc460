// The plugin warns that this fiber suspends while it holds a thread's lock.
#include <boost/fiber/operations.hpp>
#include <mutex>

std::mutex mutex;
int total;

void add(int amount) {
  std::lock_guard held(mutex);
  total += amount;
  boost::this_fiber::yield();
}
