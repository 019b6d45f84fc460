// Coroutines of Boost.Asio that wait on timers and on each other.
#define BOOST_ASIO_HAS_CO_AWAIT
#define BOOST_ASIO_HAS_STD_COROUTINE
#include "support.h"

#include <boost/asio.hpp>

namespace asio = boost::asio;
using asio::awaitable;
using asio::use_awaitable;

struct Request {
  int id, size;
};

awaitable<int> fetch(Request request, int delay) {
  asio::steady_timer timer(co_await asio::this_coro::executor,
                           std::chrono::microseconds(delay));
  int checksum = in(request.id * 31 + request.size);
  co_await timer.async_wait(use_awaitable);
  // EXPECT: request.id=0 request.size=64 delay=5 checksum=64
  // AGAIN: request.id=1 request.size=128 delay=6 checksum=159
  probe();
  co_return in(checksum + request.size) + in(request.id + delay);
}

awaitable<void> session(int count, int delay) {
  long total = in(100L);
  int size = in(64);
  for (int id = 0; id < count; ++id) {
    int reply = co_await fetch({id, size}, delay + id);
    // EXPECT: count=2 delay=5 id=0 size=64 total=100 reply=133
    // AGAIN: count=2 delay=5 id=1 size=128 total=233 reply=294
    probe();
    total += reply;
    size *= 2;
    co_await asio::post(co_await asio::this_coro::executor, use_awaitable);
    // EXPECT: count=2 delay=5 id=0 size=128 total=233
    // AGAIN: count=2 delay=5 id=1 size=256 total=527
    probe();
  }
  out(total + size);
}

int main() {
  asio::io_context context;
  asio::co_spawn(context, session(in(2), in(5)), asio::detached);
  context.run();
}
