// After a resume, a parameter is still a parameter, and nothing of ours is
// among the locals. With only the plugin, one that changes is a local.
// RUN: %support
// DEFINE: %{gdb} = gdb -nx -batch -ex 'break probe_at' -ex run -ex up -ex 'info args' \
// DEFINE:   -ex 'echo LOCALS\n' -ex 'info locals' %t 2>&1
// DEFINE: %{lldb} = lldb -x -b -o 'settings set target.disable-aslr false' -o 'b probe_at' -o run \
// DEFINE:   -o up -o 'frame variable --no-locals' -o 'script "LOCALS"' \
// DEFINE:   -o 'frame variable --no-args' %t 2>&1
// DEFINE: %{check} = FileCheck %s --implicit-check-not=__coro_suspends
// RUN: %build -O2 --config=%tree/share/wasmlower/coroutines.cfg %s -o %t
// RUN: %{gdb} | %{check} --check-prefixes=CHECK,CONFIG
// RUN: %{lldb} | %{check} --check-prefixes=CHECK,CONFIG
// RUN: %build -O2 %s -o %t
// RUN: %{gdb} | %{check} --check-prefixes=CHECK,BARE

#include "tasks.h"

struct Span {
  long start, length;
};

struct Reader {
  int id = 9;

  [[gnu::noinline]] Task read(int size, Span span, bool is_last, int tries) {
    for (; tries > in(1); tries--) {
      co_await Tick{};
      if (tries == 2)
        probe();
    }
    out(span.start), out(span.length), out(is_last);
    co_return size + id;
  }
};

int main() {
  Reader reader;
  reader.read(in(8), {in(3L), in(4L)}, in(1), in(3)).run();
}

// CHECK:  #1{{.*}}read{{.*}}this=0x{{.*}}size=8, span={{.*}}is_last=true
// CONFIG-SAME: tries=2
// CHECK:  this = 0x
// CHECK:  size = 8
// CHECK:  span = {{.}}start = 3, length = 4
// CHECK:  is_last = true
// CONFIG: tries = 2
// CHECK:  LOCALS
// BARE:   tries = 2
// CHECK-NOT: {{^(\(.*\) )?(this|size|span|is_last|tries) =}}
