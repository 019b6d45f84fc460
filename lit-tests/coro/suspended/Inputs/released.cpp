// The source of released.o and released_keep.o, which the first release of the
// plugin compiled, the second with `-mllvm -wasmlower-coro=keep`:
//   clang++-22 -std=c++20 -O2 -g -gz -fpass-plugin=... -ffile-prefix-map=$PWD=.
//     -I../../run/Inputs -c released.cpp
#include "tasks.h"

struct Plain {};

[[gnu::noinline]] static Linked<Plain> waits(int id, void *volatile &frame) {
  // clang-format off
  int dead = in(1); co_await Park{frame};
  // clang-format on
  out(id);
}

std::coroutine_handle<> start(int id, void *volatile &frame) {
  std::coroutine_handle<> handle = waits(id, frame).handle;
  handle.resume();
  return handle;
}
