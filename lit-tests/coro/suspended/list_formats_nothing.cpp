// To format a value takes a debugger far longer than to follow a link. So
// coro-list formats none, though it searches the parameters for awaiters.
// RUN: %support
// RUN: %build -O2 --config=%tree/share/wasmlower/coroutines.cfg %s -o %t
// RUN: gdb -nx -batch %t -x %tree/share/wasmlower/coro_frame.py \
// RUN:   -ex 'break probe_at' -ex run \
// RUN:   -ex 'python gdb.pretty_printers.append(lambda _: print("formatted"))' \
// RUN:   -ex coro-list -ex 'coro-locals parked' \
// RUN:   | FileCheck %s

// CHECK-NOT: formatted
// CHECK:     1 suspended coroutine in all
// CHECK:     formatted
// CHECK:     id = 7

#include "tasks.h"

struct Plain {};
void *volatile parked;

[[gnu::noinline]] Linked<Plain> waits(int id) {
  co_await Park{parked};
  out(id);
}

int main() {
  waits(in(7)).handle.resume();
  probe();
}
