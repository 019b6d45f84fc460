// 100,000 suspended coroutines of Boost.Asio: four for each session.
#define BOOST_ASIO_HAS_CO_AWAIT
#define BOOST_ASIO_HAS_STD_COROUTINE
#include <utility>

#include <boost/asio.hpp>

namespace asio = boost::asio;

asio::awaitable<void> nap() {
  asio::steady_timer timer(co_await asio::this_coro::executor,
                           std::chrono::hours(1));
  co_await timer.async_wait(asio::use_awaitable);
}

asio::awaitable<void> session() { co_await nap(); }

int main() {
  asio::io_context context;
  for (int count = 0; count < 25000; count++)
    co_spawn(context, session(), asio::detached);
  context.poll();
  abort();
}
