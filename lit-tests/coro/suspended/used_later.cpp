// Under coroutines.cfg, a variable that is used after the resume is shown,
// whatever the optimiser has done to it.
// RUN: %support
// RUN: %build -O2 --config=%tree/share/wasmlower/coroutines.cfg %s -o %t
// RUN: %debug %s %t
// Where the linker splits coroutines without the plugin, the program still
// works.
// RUN: %build -O2 --config=%tree/share/wasmlower/coroutines.cfg -flto=thin -fuse-ld=lld \
// RUN:   -Xclang -fexperimental-assignment-tracking=forced %s -o %t && %t

#include "tasks.h"
#include <optional>

void *volatile frames[6];

// COMMAND: coro-locals frames[0]
// CHECK: {{^}}limit = {{.*[[:space:]]*.*}}15
// CHECK: {{^}}end = 4099
[[gnu::noinline]] Task put_off(long offset) {
  std::optional<long> limit;
  if (offset > 2)
    limit = offset * 5;
  long end = offset + 4096;
  co_await Park{frames[0]};
  co_return limit.value_or(0) + end - offset / 2;
}

// COMMAND: coro-locals frames[1]
// CHECK: {{^}}sum = -9
// CHECK: {{^}}chosen = 27
// CHECK: {{^}}ratio = 7.25
// CHECK: {{^}}share = 2
// CHECK: {{^}}text = 0x{{.*}} "literal"
Task rewritten(signed char tiny, int other, double real, unsigned long total) {
  int sum = tiny % 7 + (other >> 2);
  int chosen = 1;
  if (in(1))
    chosen = in(27);
  float ratio = __builtin_fabs(real) * 2 + 0.25;
  unsigned long share = total / 3;
  const char *text = "literal";
  co_await Park{frames[1]};
  touch(text), out(ratio * 2), out(share);
  co_return in((signed char)sum * other) + chosen % 7;
}

struct Pair {
  int low, high;
};

// COMMAND: coro-locals frames[2]
// CHECK-DAG: {{^}}pair = {{.}}low = 5, high = 2
// CHECK-DAG: {{^}}first = 3
// CHECK-DAG: {{^}}second = 4
// CHECK:     {{^}}wide = {{.*[[:space:]]*.*}}11, {{.*}}12, {{.*}}13
Task in_parts() {
  Pair pair{in(1), in(2)};
  int &low = pair.low;
  low = in(5);
  auto [first, second] = Pair{in(3), in(4)};
  short wide[13] = {11, 12, 13};
  co_await Park{frames[2]};
  co_return pair.high + first *second + wide[1];
}

// What the suspend is to initialise is not shown, though it is used later.
// COMMAND: coro-locals frames[3]
// CHECK:     {{^}}round = 1
// CHECK-NOT: reply =
Task unborn() {
  for (int round = 0; round < in(2); round++) {
    Pair reply = [](int n) { return Pair{n, n}; }(co_await Park{frames[3]});
    out(reply.low + reply.high);
  }
  co_return 0;
}

// The frame holds only the byte from which it is made.
// COMMAND: coro-locals frames[4]
// CHECK: {{^}}widened = 200
[[gnu::noinline]] Task from_byte(unsigned char byte) {
  long widened = byte;
  co_await Park{frames[4]};
  out(widened);
  co_return 0;
}

union Overlaid {
  struct {
    char tag;
    long rest;
  } padded;
  int words[4];
};

// Padding is part of neither value, but it may be another member's.
// COMMAND: coro-locals frames[5]
// CHECK: {{^}}quarter = 0.25
// CHECK: {{^}}overlaid =
// CHECK: words = {{.*}}1000003, {{.*}}2000006, {{.*}}3000009
[[gnu::noinline]] Task with_padding(int one) {
  long double quarter = one / 4.0L;
  Overlaid overlaid;
  for (int at = 0; at < 4; at++)
    overlaid.words[at] = one * 1000003 * (at + 1);
  co_await Park{frames[5]};
  out(quarter * 8);
  co_return overlaid.words[0] + overlaid.words[1];
}

int main() {
  Task tasks[] = {
      put_off(in(3)),     rewritten(in(-12), in(-16), in(-3.5), in(7L)),
      in_parts(),         unborn(),
      from_byte(in(200)), with_padding(in(1))};
  touch(tasks);
  for (Task &task : tasks)
    task.run();
  tasks[3].run();
  probe();
}
