// A variable whose record the optimiser has left on another value is not shown.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t

#include "tasks.h"

void *volatile frames[3];

// Only the low byte is used, so the optimiser does not extend the sign.
// COMMAND: coro-locals frames[0]
// CHECK: sum = {{<optimized out>|-9}}
Task narrows(signed char tiny, int other) {
  int sum = tiny % 7 + (other >> 2);
  co_await Park{frames[0]};
  co_return in((signed char)sum * other);
}

// The remainder is computed on each path, and takes the place of the variable.
// COMMAND: coro-locals frames[1]
// CHECK: chosen = {{<optimized out>|27}}
Task folds(int n) {
  int chosen = 1;
  if (in(1))
    chosen = in(n);
  int rest = chosen % 7;
  co_await Park{frames[1]};
  co_return rest;
}

// The phis of a loop are replaced too, but rightly.
// COMMAND: coro-locals frames[2]
// CHECK: total = 5
// CHECK: index = 0
Task counts(int count) {
  int total = 5;
  for (int index = 0; index < count; index++) {
    co_await Park{frames[2]};
    total += in(index);
  }
  co_return total;
}

int main() {
  Task tasks[] = {narrows(in(-12), in(-16)), folds(in(27)), counts(in(3))};
  touch(tasks);
  for (Task &task : tasks)
    task.run();
  probe();
}
