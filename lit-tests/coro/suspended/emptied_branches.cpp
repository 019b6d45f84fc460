// A branch that only assigns to a dead variable goes, once its calls have been
// inlined. The old value must not be shown.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t

#include "tasks.h"

void *volatile frames[3];

static int seven() noexcept { return 7; }
static void check(bool is_bad) {
  if (is_bad)
    throw 1;
}

// COMMAND: coro-locals frames[0]
// CHECK: value = {{<optimized out>|7}}
Task by_call(int n) {
  int value = in(3), old = value;
  if (n)
    value = seven();
  co_await Park{frames[0]};
  co_return old;
}

// COMMAND: coro-locals frames[1]
// CHECK: value = {{<optimized out>|8}}
Task by_invoke(int n) {
  int value = in(3), old = value;
  if (n) {
    value = 8;
    check(false);
  }
  co_await Park{frames[1]};
  co_return old;
}

// The other member has a record at the join.
// COMMAND: coro-locals frames[2]
// CHECK-NOT: dead = 3
// CHECK: used = 5
Task of_member(int n) {
  struct {
    int dead, used;
  } pair = {in(3), in(4)};
  int old = pair.dead;
  if (n)
    pair.dead = seven(), pair.used = 5;
  co_await Park{frames[2]};
  co_return old + pair.used;
}

int main() {
  Task tasks[] = {by_call(in(1)), by_invoke(in(1)), of_member(in(1))};
  touch(tasks);
  for (Task &task : tasks)
    task.run();
  probe();
}
