#include "probe.h"

#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/cobalt/channel.hpp>
#include <boost/cobalt/generator.hpp>
#include <boost/cobalt/join.hpp>
#include <boost/cobalt/op.hpp>
#include <boost/cobalt/promise.hpp>
#include <boost/cobalt/spawn.hpp>
#include <boost/cobalt/task.hpp>

namespace asio = boost::asio;
using namespace boost::cobalt;

task<int> fetch(int key) {
  probe();
  co_await asio::post(use_op);
  probe();
  co_return key;
}

promise<int> look_up(int key) {
  co_await asio::post(use_op);
  co_return co_await fetch(key); // awaits fetch
}

generator<int> rows() {
  co_await asio::post(use_op);
  int value = co_await look_up(1); // awaits look_up
  probe();
  co_return value;
}

task<int> left() {
  co_await asio::post(use_op);
  probe();
  co_return 1;
}

promise<int> right() {
  co_await asio::post(use_op);
  probe();
  co_return 2;
}

promise<void> produce(channel<int> &values) {
  co_await asio::post(use_op);
  probe();
  co_await values.write(1);
}

task<void> query() {
  auto all = rows();
  co_await all;                   // awaits rows
  co_await join(left(), right()); // awaits left right
  channel<int> values;
  auto producer = produce(values);
  co_await values.read();
  probe();
}

task<void> request() {
  co_await query(); // awaits query
}

int main() {
  asio::io_context context;
  this_thread::set_executor(context.get_executor());
  spawn(context, request(), asio::detached);
  step(true);
  context.run();
  step(false);
}
