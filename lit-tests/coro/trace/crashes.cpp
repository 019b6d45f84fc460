// A crash handler gets the whole trace when a coroutine that has finished or is
// gone is resumed.
// RUN: %traced -O2 -DSHOWN=2 %s -o %t
// RUN: %t | %symbolize | FileCheck %s
// RUN: %t destroyed | %symbolize | FileCheck %s

// GCC registers a static program's unwind tables from a constructor.
// RUN: %traced -O2 -DSHOWN=0 -c %s -o %t.o && g++ -static %t.o -o %t && %t | grep whole

#include "task.h"
#include <csignal>
#include <unistd.h>

Task finished() { co_return; }

// CHECK:      whole
// CHECK-NEXT: resume at coroutine:
// CHECK-NEXT: outer at crashes.cpp:
void on_crash(int) {
  void *addresses[64];
  // Before the caller come the handler, its return, and the address that was
  // called.
  if (wasmlower_async_backtrace(addresses, 64) > 5)
    print("whole", addresses + 3, SHOWN);
  _exit(0);
}

Task faulty(bool is_destroyed) {
  std::coroutine_handle<> handle;
  Task task = finished();
  (handle = task.handle).resume();
  if (is_destroyed)
    std::exchange(task.handle, {}).destroy();
  asm volatile("" : "+m"(handle));
  handle.resume();
  puts("not reached");
  co_return;
}

Task outer(bool is_destroyed) { co_await faulty(is_destroyed); }

int main(int count, char **) {
  signal(SIGSEGV, on_crash);
  outer(count > 1).handle.resume();
}
