// Boost.Context used directly: resume() is inlined down to jump_fcontext,
// declared in a header that the user cannot mark.
// RUN: %migrate %s --own-main --our-flags='-mllvm -wasmlower-fiber-suspend=jump_fcontext'

#include <boost/context/fiber.hpp>
#include <cstdio>
#include <thread>
namespace ctx = boost::context;
thread_local int slot;
static int *volatile seen;
int main() {
  int bad = 0;
  ctx::fiber f([&](ctx::fiber &&home) {
    seen = &slot;
    bad += *seen != 0;
    home = std::move(home).resume();
    seen = &slot;
    bad += *seen != 1;
    return std::move(home);
  });
  f = std::move(f).resume();
  std::thread([&] {
    slot = 1;
    f = std::move(f).resume();
  }).join();
  std::puts(bad ? "WRONG" : "ok");
  return bad;
}
