// The commands do not depend on gdb's language or on its limit for backtraces,
// and leave both as they were. A process that hangs is stopped in C. Here the
// running coroutine has left its frame's address in a register that abort uses.
// RUN: %support
// RUN: %build -O2 %s -o %t
// RUN: gdb -nx -batch -x %tree/share/wasmlower/coro_frame.py \
// RUN:   -x %S/../../utils/debuggers/printers.py -ex run -ex 'set backtrace limit 1' \
// RUN:   -ex 'coro-list -full' -ex 'show language' -ex 'set language c' -ex 'coro-list -full' \
// RUN:   -ex 'set language rust' -ex 'coro-list -full' -ex 'show language' \
// RUN:   -ex 'show backtrace limit' %t 2>&1 | FileCheck %s --implicit-check-not=Exception

// CHECK: headers = std::map with 2 elements = {["host"] = 1, ["port"] = 2}
// CHECK: {{^}}1 suspended coroutine in all
// CHECK-NEXT: note: one `stuck` is running
// CHECK: language is "auto
// CHECK: headers = std::map with 2 elements = {["host"] = 1, ["port"] = 2}
// CHECK: headers = std::map with 2 elements = {["host"] = 1, ["port"] = 2}
// CHECK: language is "rust"
// CHECK: backtrace levels is 1.

#include "tasks.h"
#include <cstdlib>
#include <map>
#include <string>

void *volatile parked;

[[gnu::noinline]] Task route(std::map<std::string, int> headers) {
  co_await Park{parked};
  co_return headers["host"];
}

[[gnu::noinline]] Task stuck(int code) {
  if (code)
    std::abort();
  co_return code;
}

int main() {
  Task task = route({{"host", 1}, {"port", 2}});
  task.run();
  stuck(in(1)).run();
}
