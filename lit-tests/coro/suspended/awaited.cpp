// The table has the type and the address of what a coroutine awaits, and a
// reference is printed with the address of its target.
// RUN: %support
// RUN: %build -O2 --config=%tree/share/wasmlower/coroutines.cfg %s -o %t
// RUN: env PYTHONPATH=%S/Inputs PYTHONDONTWRITEBYTECODE=1 %debug %s %t

#include "tasks.h"

void *volatile frames[6];
int parked;

struct Waiter {
  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> self) {
    frames[parked++] = self.address();
  }
  void await_resume() {}
};

struct Mutex {
  bool held = true;

  struct Locking : Waiter {
    Mutex *mutex;
  };
  Locking lock() { return {{}, this}; }
};
Mutex disk, pool[2];

// COMMAND: coro-locals frames[0]
// CHECK: {{^}}one = @0x[[#%x,DISK:]] <disk>: {{.}}held = true
// CHECK: {{^}}two = @0x[[#%x,POOL:]] <pool+1>: {{.}}held = true
// Each debugger knows one of these two commands.
// COMMAND: python import awaited; awaited.show(6)
// COMMAND: script import awaited; awaited.show(6)

// CHECK: temporary awaits Lock @0x{{.*}}wanted = 0x{{0*}}[[#POOL]]
struct Lock : Waiter {
  Mutex *wanted;
  void await_resume() { wanted->held = true; }
};
Task temporary(Mutex &one, Mutex &two) {
  co_await Lock{{}, &two};
  co_return one.held + two.held;
}

// All its methods are inherited.
// CHECK: returned awaits Mutex::Locking @0x{{.*}}mutex = 0x{{0*}}[[#DISK]]
Task returned() {
  co_await disk.lock();
  co_return 0;
}

// The program has no more use for the address.
// CHECK: pointed awaits Event @0x{{[0-9a-f]+}} <event>: {{.*}}id = 7
// CHECK: global awaits Event @0x{{[0-9a-f]+}} <event>: {{.*}}id = 7
struct Event : Waiter {
  int id = 7;
  bool await_ready() { return id == 0; }
} event;
[[gnu::noinline]] Task pointed(Event *which) {
  co_await *which;
  co_return 0;
}
Task global() {
  co_await event;
  co_return 0;
}

// Its first field is an awaiter too.
// CHECK: wrapped awaits Outer @0x{{.*}}inner = {{.*}}id = 7
struct Outer {
  Event inner;
  bool await_ready() { return inner.await_ready(); }
  void await_suspend(auto self) { inner.await_suspend(self); }
  void await_resume() {}
};
Task wrapped() {
  co_await Outer{};
  co_return 0;
}

// Nothing but its base class is ever named, so its words are shown.
// CHECK: unnamed awaits Waiter @0x{{.*}}, and then {0x[[#DISK]] <disk>}
Task unnamed() {
  co_await Mutex::Locking{{}, &disk};
  co_return 0;
}

int main() {
  Task tasks[] = {temporary(disk, pool[1]),
                  returned(),
                  pointed(&event),
                  global(),
                  wrapped(),
                  unnamed()};
  touch(tasks);
  for (Task &task : tasks)
    task.run();
  probe();
}
