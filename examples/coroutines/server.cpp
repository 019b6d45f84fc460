// A server that greets its clients, and hangs. A message is a byte that gives
// its length, and then its text. Four clients run in the same process.

// Boost 1.74 does not know that clang has coroutines.
#define BOOST_ASIO_HAS_CO_AWAIT
#define BOOST_ASIO_HAS_STD_COROUTINE
#include <utility>

#include <boost/asio.hpp>
#include <iostream>
#include <string>

namespace asio = boost::asio;
using asio::awaitable, asio::buffer, asio::use_awaitable, asio::ip::tcp;

awaitable<std::string> receive(tcp::socket &socket) {
  unsigned char length = 0;
  co_await async_read(socket, buffer(&length, 1), use_awaitable);
  std::string text(length, '?');
  co_await async_read(socket, buffer(text), use_awaitable);
  co_return text;
}

awaitable<void> send(tcp::socket &socket, std::string text) {
  std::string message = char(text.size()) + text;
  message.resize(std::min<size_t>(message.size(), 8));
  co_await async_write(socket, buffer(message), use_awaitable);
}

awaitable<void> serve(tcp::socket socket) {
  std::string name = co_await receive(socket);
  co_await send(socket, "Hi " + name);
}

awaitable<void> listen(tcp::acceptor &acceptor) {
  for (;;) {
    tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
    co_spawn(acceptor.get_executor(), serve(std::move(socket)), asio::detached);
  }
}

awaitable<void> client(tcp::endpoint server, std::string name) {
  tcp::socket socket(co_await asio::this_coro::executor);
  co_await socket.async_connect(server, use_awaitable);
  co_await send(socket, name);
  std::string greeting = co_await receive(socket);
  std::cout << greeting << std::endl;
}

int main() {
  asio::io_context context;
  tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
  co_spawn(context, listen(acceptor), asio::detached);
  for (const char *name : {"Ada", "Bob", "Cornelius", "Dan"})
    co_spawn(context, client(acceptor.local_endpoint(), name), asio::detached);
  context.run();
}
