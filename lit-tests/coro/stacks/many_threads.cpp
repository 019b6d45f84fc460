// When lldb gets our frames, it reports each thread again from a thread of its
// own. A backtrace at that time must not deadlock with that.
// RUN: %support
// RUN: %build -O2 %s -o %t
// RUN: gdb -nx -batch -ex 'b probe_at' -ex run -ex 'gcore %t.core' %t
// DEFINE: %{lldb} = timeout -s KILL 120 lldb -x -b -c %t.core %t
// DEFINE: %{bt} = 'command script import "%tree/share/wasmlower/coro_frame.py"' -o bt | FileCheck %s
// RUN: %{lldb} -o %{bt} && %{lldb} -o %{bt}
// RUN: %{lldb} -O %{bt} && %{lldb} -O %{bt}

#include "support.h"
#include <pthread.h>
#include <unistd.h>

[[gnu::noinline]] Task inner() {
  co_await Tick{};
  probe();
  co_return in(1);
}

[[gnu::noinline]] Task outer() { co_return 1 + co_await inner(); }

int main() {
  pthread_attr_t small;
  pthread_attr_init(&small), pthread_attr_setstacksize(&small, 1 << 16);
  for (pthread_t count = 0, thread; count < 60; count++)
    pthread_create(
        &thread, &small, [](void *) { return pause(), (void *)0; }, nullptr);
  out(outer().run());
}

// CHECK: [awaiter 1] outer
