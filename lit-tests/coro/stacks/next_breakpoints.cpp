// In another instance, a breakpoint of the user's ends a step only if it would
// stop the program. The optimiser inlines this coroutine, so that the step
// itself stops at each instance to see whose it is.
// RUN: %support
// RUN: %build -O2 %s -o %t && %console %s %t

#include "support.h"

[[gnu::noinline]] void probe_if(int id) {
  if (id == 2)
    probe();
  touch(nullptr);
}

static Generator counts(int id) {
  probe_if(id), co_yield id;
  touch(&id);
  co_yield 0;
}

[[gnu::noinline]] void count_twice() {
  Generator first = counts(in(1)), second = counts(in(2));
  first.h.resume(), second.h.resume(), first.h.resume(), second.h.resume();
}

int main() { count_twice(), count_twice(), count_twice(); }

// GDB-COMMAND: break next_breakpoints.cpp:17 if 0
// LLDB-COMMAND: breakpoint set -f next_breakpoints.cpp -l 17 -c false
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 counts at {{.*}}next_breakpoints.cpp:17
// CHECK-NEXT: frame at
// CHECK-NEXT: id = 2

// COMMAND: continue
// GDB-COMMAND: break next_breakpoints.cpp:17
// GDB-COMMAND: ignore $bpnum 2
// LLDB-COMMAND: breakpoint set -f next_breakpoints.cpp -l 17 -i 2
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 counts at {{.*}}next_breakpoints.cpp:17
// CHECK-NEXT: frame at
// CHECK-NEXT: id = 2

// COMMAND: continue
// GDB-COMMAND: delete
// GDB-COMMAND: tbreak next_breakpoints.cpp:17
// LLDB-COMMAND: breakpoint delete -f
// LLDB-COMMAND: breakpoint set -f next_breakpoints.cpp -l 17 -o true
// COMMAND: coro-next
// COMMAND: coro-backtrace -full
// CHECK: {{^}}#0 counts at {{.*}}next_breakpoints.cpp:17
// CHECK-NEXT: frame at
// CHECK-NEXT: id = 1
