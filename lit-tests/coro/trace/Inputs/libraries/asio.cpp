#include "probe.h"

#include <asio.hpp>
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/experimental/channel.hpp>

using asio::awaitable, asio::use_awaitable, asio::ip::tcp;
using Channel = asio::experimental::channel<void(asio::error_code, int)>;

awaitable<int> receive(tcp::socket &socket) {
  char byte;
  probe();
  co_await asio::async_read(socket, asio::buffer(&byte, 1), use_awaitable);
  probe();
  if (byte == '!')
    throw 1;
  co_return byte;
}

awaitable<void> forward(Channel &channel, int value) {
  co_await channel.async_send({}, value, use_awaitable);
  probe();
}

awaitable<void> handle(tcp::socket &socket, Channel &channel) {
  auto next = receive(socket);
  probe();
  int value = co_await std::move(next); // awaits receive
  co_await forward(channel, value);     // awaits forward
}

awaitable<void> serve(tcp::socket socket, Channel &channel) {
  try {
    for (;;)
      co_await handle(socket, channel); // awaits handle
  } catch (int) {
    probe();
  }
}

awaitable<void> client(tcp::endpoint server) {
  tcp::socket socket(co_await asio::this_coro::executor);
  co_await socket.async_connect(server, use_awaitable);
  probe();
  co_await asio::async_write(socket, asio::buffer("ab!", 3), use_awaitable);
}

awaitable<void> take(Channel &channel) {
  co_await channel.async_receive(use_awaitable);
  probe();
}

awaitable<void> listen_for_two() {
  auto executor = co_await asio::this_coro::executor;
  tcp::acceptor acceptor(executor, {asio::ip::address_v4::loopback(), 0});
  Channel channel(executor);
  for (int i = 0; i < 2; i++) {
    asio::co_spawn(executor, client(acceptor.local_endpoint()), asio::detached);
    auto socket = co_await acceptor.async_accept(use_awaitable);
    asio::co_spawn(executor, serve(std::move(socket), channel), asio::detached);
  }
  for (int i = 0; i < 4; i++)
    co_await take(channel); // awaits take
}

int main() {
  asio::io_context context;
  asio::co_spawn(context, listen_for_two(), asio::detached);
  step(true);
  context.run();
  step(false);
}
