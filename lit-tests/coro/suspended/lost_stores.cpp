// A variable that the optimiser has left out of date in memory is not shown.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t

#include "tasks.h"

struct Many {
  int a, b, c, d, e, f, g;
};
[[gnu::noinline]] int sum(const Many &m) { return m.a + m.b + m.c + m.g; }
[[gnu::noinline]] void bump(Many &many) { many.a += 1000; }
void *volatile frames[8];

// COMMAND: coro-locals frames[0]
// CHECK: original = {{<optimized out>|.a = 1001}}
Task copies(int n) {
  Many original{n, 1, 2, 3};
  bump(original);
  Many copy = original;
  bump(copy);
  co_await Park{frames[0]};
  co_return sum(copy);
}

// COMMAND: coro-locals frames[1]
// CHECK: many = {{<optimized out>|.*c = 444}}
// CHECK: part = {{<optimized out>|444}}
Task refers(int n) {
  Many many{n, 1, 2, 3};
  bump(many);
  int &part = many.c;
  part = 444;
  co_await Park{frames[1]};
  part = 555;
  co_return sum(many);
}

// COMMAND: coro-locals frames[2]
// CHECK: numbers = {{<optimized out>|.*60}}
Task indexes(int index) {
  int numbers[3] = {1, 2, 3};
  numbers[index] = 50;
  int first = numbers[in(0)];
  numbers[index + 1] = 60;
  co_await Park{frames[2]};
  numbers[index + 1] = 70;
  co_return numbers[in(2)] + first;
}

// This one loses no store. Its frame is smaller than its alignment suggests.
// COMMAND: coro-locals frames[3]
// CHECK: history = {{.*}}7, {{.*}}0, {{.*}}0
Task fills(int count) {
  int history[8] = {};
  for (int index = 0; index < count; index++) {
    history[index] = in(7);
    co_await Park{frames[3]};
  }
  co_return history[in(0)];
}

// The first store to `a` is deleted, and the second has no debug record.
// COMMAND: coro-locals frames[4]
// CHECK: many = {{.}}a = 5, b = 1
Task overwrites(int n) {
  Many many{n, 1, 2, 3};
  int &part = many.a;
  part = n + 4;
  co_await Park{frames[4]};
  co_return sum(many);
}

struct Pair {
  int low, high;
};
[[gnu::noinline]] void raise(Pair &pair) { pair.low += pair.high; }

// The whole call is deleted, and then the object.
// COMMAND: coro-locals frames[5]
// CHECK: unread = {{<optimized out>|.low = (<optimized out>|7)}}
Task calls(int n) {
  Pair unread{n, n + 5};
  raise(unread);
  co_await Park{frames[5]};
  co_return n;
}

// The object is deleted before the inliner runs.
// COMMAND: coro-locals frames[6]
// CHECK: unread = {{<optimized out>|.*50}}
Task discards(int index) {
  int unread[2] = {index, index};
  unread[index] = 50;
  co_await Park{frames[6]};
  co_return index;
}

// The same, just after the inliner has run.
// COMMAND: coro-locals frames[7]
// CHECK: unread = {{<optimized out>|.*50}}
void assign(int *numbers, int index) { numbers[index] = 50; }
Task inlines(int index) {
  int unread[2] = {index, index};
  assign(unread, index);
  co_await Park{frames[7]};
  co_return index;
}

int main() {
  Task tasks[] = {copies(in(1)),   refers(in(1)),     indexes(in(1)),
                  fills(in(3)),    overwrites(in(1)), calls(in(1)),
                  discards(in(1)), inlines(in(1))};
  touch(tasks);
  for (Task &task : tasks)
    task.run();
  probe();
}
