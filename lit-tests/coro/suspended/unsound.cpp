// What is not a suspended coroutine gets a message, and is not listed.
// RUN: %support
// RUN: clang++ -std=c++20 -O2 -g -I%S/Inputs -I%S/../run/Inputs -DSTOCK -c %s -o %t.stock.o
// RUN: %build -O2 %s %t.stock.o -pthread -o %t && %debug %s %t --check-prefixes=CHECK,POOLED
// RUN: %build -O2 -mllvm -wasmlower-coro=keep %s %t.stock.o -pthread -o %t
// RUN: %debug %s %t --check-prefixes=CHECK,KEPT

#include "tasks.h"
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <thread>

using Any = std::coroutine_handle<>;
struct Plain {};
Linked<Plain> stock(void *volatile &frame);

#ifdef STOCK
Linked<Plain> stock(void *volatile &frame) { co_await Park{frame}; }
#else

struct Pooled {
  static void *operator new(size_t) {
    alignas(16) static char pool[4096];
    return pool;
  }
  static void operator delete(void *) {}
};

// glibc keeps a small block in a cache, and merges a large one with others.
template <typename Links, int size>
[[gnu::noinline]] Linked<Links> waits(void *volatile &frame) {
  char data[size] = {};
  touch(data);
  co_await Park{frame};
  touch(data);
}

template <typename Links = Plain, int size = 8>
Any start(void *volatile &frame) {
  Any handle = waits<Links, size>(frame).handle;
  handle.resume();
  return handle;
}

void *volatile alive, *volatile finished, *volatile cached, *volatile merged;
void *volatile reused, *volatile other_thread, *volatile bad_index;
void *volatile scribbled, *volatile foreign, *volatile pooled, *volatile idle;

void merge(void *volatile &frame) {
  void *before = malloc(2000);
  touch(before);
  Any handle = start<Plain, 2000>(frame);
  touch(malloc(2000));
  free(before);
  handle.destroy();
}

int main() {
  std::thread([] { merge(other_thread); }).join();
  start(alive);
  start(finished).resume();
  start(bad_index);
  memset((char *)bad_index + 16, 0x7f, malloc_usable_size(bad_index) - 16);
  start(scribbled);
  memset(scribbled, 0x55, 16);
  stock(foreign).handle.resume();
  start<Pooled>(pooled).destroy();
  idle = std::noop_coroutine().address();
  start(cached).destroy();
  merge(reused);
  touch(malloc(4040));
  merge(merged);
  probe();
}

// COMMAND: coro-locals finished
// CHECK: the coroutine at 0x{{.*}} has finished
// COMMAND: coro-locals cached
// COMMAND: coro-backtrace merged
// COMMAND: coro-locals reused
// COMMAND: coro-locals other_thread
// CHECK-COUNT-4: the coroutine at 0x{{.*}} has been destroyed
// COMMAND: coro-locals bad_index
// CHECK: is corrupt: `waits<Plain, 8>` has no suspend with the index 127
// COMMAND: coro-locals scribbled
// CHECK: has been destroyed, or is corrupt
// COMMAND: coro-locals foreign
// CHECK: was compiled without the plugin or without -g
// COMMAND: coro-locals idle
// CHECK: the coroutine that does nothing
// COMMAND: coro-locals 0
// CHECK: the handle is null
// COMMAND: coro-locals 4096
// CHECK: is in memory that cannot be read
// COMMAND: coro-locals no_such_name
// CHECK: no_such_name
// COMMAND: coro-backtrace
// CHECK: no coroutine is running here

// COMMAND: coro-locals pooled
// POOLED: note: an unconfirmed frame may be alive
// KEPT: has been destroyed

// COMMAND: coro-list
// CHECK: #0 waits<Plain, 8> at
// POOLED: 1 unconfirmed frame at
// POOLED-NEXT: #0 waits<Pooled, 8> at
// CHECK: 1 suspended coroutine in all
// POOLED-NEXT: note: that leaves out 1 unconfirmed frame
// CHECK-NEXT: note: 1 more were compiled without the plugin
#endif
