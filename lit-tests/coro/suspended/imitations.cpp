// A continuation may be an object that only poses as a frame, as in stdexec.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t --implicit-check-not='without the plugin'

#include "tasks.h"
#include <initializer_list>

using Any = std::coroutine_handle<>;
struct Plain {
  Any continuation;
};
using Child = Linked<Plain>;

struct Imitation {
  void (*resume)(void *) = [](void *self) { touch(self); };
  void (*destroy)(void *) = nullptr;
  Any waiter;
};

enum Way { HasHandle, InAwaiter, Unrelated };

struct Bridge {
  Way way;
  Child child;
  Imitation own;
  bool await_ready() { return false; }
  Any await_suspend(Any self) {
    Imitation *imitation = way == InAwaiter ? &own : new Imitation;
    if (way == HasHandle)
      imitation->waiter = self;
    child.handle.promise().continuation = Any::from_address(imitation);
    return child.handle;
  }
  void await_resume() { touch(this); }
};

[[gnu::noinline]] Child child(void *volatile &frame) { co_await Park{frame}; }
[[gnu::noinline]] Child parent(Way way, void *volatile &frame) {
  co_await Bridge{way, child(frame)};
}

void *volatile frames[3];
int main() {
  for (Way way : {HasHandle, InAwaiter, Unrelated})
    parent(way, frames[way]).handle.resume();
  probe();
}

// COMMAND: coro-backtrace frames[0]
// CHECK:      #0 child at
// CHECK-NEXT: #1 parent at
// COMMAND: coro-backtrace frames[1]
// CHECK:      #0 child at
// CHECK-NEXT: #1 parent at
// COMMAND: coro-backtrace frames[2]
// CHECK:      #0 child at
// CHECK-NEXT: note: the awaiter of `child` is not shown: {{.*}} has no frame there, but an object that starts with
