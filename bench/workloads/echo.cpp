// An echo server of Boost.Asio on loopback, with its client on the same thread.
#define BOOST_ASIO_HAS_CO_AWAIT
#define BOOST_ASIO_HAS_STD_COROUTINE
#include <utility>

#include <boost/asio.hpp>
#include <cstdio>

namespace asio = boost::asio;
using asio::use_awaitable, asio::ip::tcp;

asio::awaitable<void> echo(tcp::socket &socket) {
  char data[64];
  size_t size =
      co_await socket.async_read_some(asio::buffer(data), use_awaitable);
  co_await asio::async_write(socket, asio::buffer(data, size), use_awaitable);
}

asio::awaitable<void> serve(tcp::acceptor &acceptor) {
  tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
  for (;;)
    co_await echo(socket);
}

asio::awaitable<void> ask(tcp::endpoint server, long count) {
  tcp::socket socket(co_await asio::this_coro::executor);
  co_await socket.async_connect(server, use_awaitable);
  long total = 0;
  for (long number = 0, answer; number < count; number++, total += answer) {
    co_await asio::async_write(socket, asio::buffer(&number, sizeof number),
                               use_awaitable);
    co_await asio::async_read(socket, asio::buffer(&answer, sizeof answer),
                              use_awaitable);
  }
  printf("%ld\n", total);
}

int main(int, char **words) {
  asio::io_context context(1);
  tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
  asio::co_spawn(context, serve(acceptor), asio::detached);
  asio::co_spawn(context, ask(acceptor.local_endpoint(), atol(words[1])),
                 asio::detached);
  context.run();
}
