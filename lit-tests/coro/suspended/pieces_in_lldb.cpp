// lldb shows 0 for the missing part of a running coroutine's variable, so
// coro-locals says that it may.
// RUN: %support
// RUN: %build -O2 %s -o %t
// RUN: cd %tree/share/wasmlower
// RUN: lldb -x -b -o 'settings set target.disable-aslr false' -o 'b probe_at' -o run \
// RUN:   -o 'command script import coro_frame.py' -o coro-locals %t | FileCheck %s

// CHECK-DAG: {{^}}whole = (low = 1, high = 2){{$}}
// CHECK-DAG: {{^}}half = (low = 3, high = 0) (a part that is optimized out shows as 0)

#include "tasks.h"

struct Pair {
  long low, high;
};

[[gnu::noinline]] Task run() {
  Pair whole{in(1), in(2)};
  touch(&whole);
  Pair half{in(3L), in(4L)};
  co_await Tick{};
  probe();
  touch(&whole);
  co_return half.low;
}

int main() { run().run(); }
