// Generators that throw and are destroyed early, and fibers that share a
// channel, a mutex and a future.
#include <boost/coroutine2/coroutine.hpp>
#include <boost/fiber/buffered_channel.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/future.hpp>
#include <boost/fiber/mutex.hpp>
#include <boost/fiber/operations.hpp>
#include <iostream>

using Numbers = boost::coroutines2::coroutine<int>;
namespace fibers = boost::fibers;

struct Noisy {
  ~Noisy() { std::cout << "unwound\n"; }
};

static void count_down(Numbers::push_type &yield, int from) {
  if (from == 0)
    throw std::range_error("ran out");
  yield(from);
  count_down(yield, from - 1);
}

static void use_generators() {
  const auto body = [](Numbers::push_type &yield) {
    const Noisy noisy;
    count_down(yield, 4);
  };
  try {
    for (int number : Numbers::pull_type(body))
      std::cout << number << ' ';
  } catch (const std::range_error &error) {
    std::cout << error.what() << '\n';
  }
  Numbers::pull_type dropped(body);
  std::cout << dropped().get() << '\n';
}

static void use_fibers() {
  fibers::buffered_channel<int> channel(2);
  fibers::mutex mutex;
  const auto produce = [&](int base) {
    for (int i = 0; i < 3; i++) {
      const std::lock_guard<fibers::mutex> held(mutex);
      channel.push(base + i);
      boost::this_fiber::yield();
    }
  };
  fibers::fiber first(produce, 10), second(produce, 20);
  auto sum = fibers::async([&] {
    int total = 0;
    for (int number : channel)
      std::cout << number << ' ', total += number;
    throw total;
  });
  first.join(), second.join(), channel.close();
  try {
    sum.get();
  } catch (int total) {
    std::cout << "sum " << total << '\n';
  }
}

int main() { use_generators(), use_fibers(); }
