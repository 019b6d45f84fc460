// A shop that crashes, and logs which request it was serving.

// Boost 1.74 does not know that clang has coroutines.
#define BOOST_ASIO_HAS_CO_AWAIT
#define BOOST_ASIO_HAS_STD_COROUTINE
#include <utility>

#include <boost/asio.hpp>
#include <csignal>
#include <execinfo.h>
#include <wasmlower/async_trace.h>

namespace asio = boost::asio;

struct Account {
  long balance;
};

asio::awaitable<void> charge(Account *account, long amount) {
  co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable);
  account->balance -= amount;
}

asio::awaitable<void> member_order(Account &account) {
  for (int item = 0; item < 1'000'000; item++)
    co_await charge(&account, 20);
}

asio::awaitable<void> guest_order() { co_await charge(nullptr, 30); }

asio::awaitable<void> serve() {
  Account account{100};
  co_await member_order(account);
  co_await guest_order();
}

void log_crash(int) {
  void *addresses[64];
  size_t count = wasmlower_async_backtrace(addresses, 64);
  // After this handler and the kernel comes the instruction that crashed. The
  // other addresses follow a call, so a symboliser subtracts one from each.
  addresses[2] = (char *)addresses[2] + 1;
  backtrace_symbols_fd(addresses + 2, count - 2, STDERR_FILENO);
  _exit(1);
}

int main() {
  signal(SIGSEGV, log_crash);
  asio::io_context context;
  asio::co_spawn(context, serve(), asio::detached);
  context.run();
}
