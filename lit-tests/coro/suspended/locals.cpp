// coro-locals shows what is in scope with its present value, however the debug
// info is stored and the program is linked.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t --check-prefixes=CHECK,OPTIMIZED
// RUN: %build -O0 %s -o %t && %debug %s %t
// RUN: %build -O2 -gsplit-dwarf -ffunction-sections -c %s -o %t.o
// RUN: clang++ %t.o %t.support.o -Wl,--gc-sections -o %t && %debug %s %t
// RUN: %build -O2 -gdwarf-4 --config=%tree/share/wasmlower/lto.cfg %s -o %t
// RUN: llvm-objcopy --only-keep-debug %t %t.debug
// RUN: llvm-objcopy --strip-all --add-gnu-debuglink=%t.debug %t && %debug %s %t
// RUN: %build -O2 --config=%tree/share/wasmlower/lto.cfg -flto=thin %s -o %t && %debug %s %t

#include "tasks.h"
#include <list>
#include <string>

void *volatile parked;

struct Pair {
  int low, high;
};

struct Account {
  int id = 9;

  Task pay(int balance, int fee, const std::string &owner) {
    std::list<int> history{in(4), in(5)};
    double half = fee / 2.0;
    Pair pair{in(1), in(2)};
    int shadowed = in(10), step = 7;
    for (int round = 0; round < 2; round++) {
      int finished = in(round);
      co_await Tick{};
      out(finished);
    }
    balance = in(balance - fee);
    {
      int shadowed = in(11);
      std::string result = std::to_string(co_await Park{parked});
      int later = in(3);
      touch(&result), touch(&history), touch(&owner);
      out(later + shadowed + half + pair.low + step);
    }
    co_return balance + shadowed + id;
  }
};

// COMMAND: coro-locals parked
// CHECK:      {{^}}this = 0x
// CHECK-DAG:  {{^}}balance = 975{{$}}
// CHECK-DAG:  {{^}}fee = 25{{$}}
// CHECK-DAG:  {{^}}owner = @0x{{[0-9a-f]+}}: "Ada"
// CHECK:      {{^}}history = {{.*}}{{list|size=2}}
// CHECK-SAME: {{[[:space:]]*}}[0] = 4
// CHECK:      {{^}}half = 12.5
// CHECK-NEXT: pair = {{.}}low = 1, high =
// OPTIMIZED-SAME: <optimized out>}
// CHECK-DAG:  {{^}}shadowed = 11
// CHECK-DAG:  {{^}}step = 7
// CHECK-NOT:  {{^(round|finished|result|later|shadowed) =}}

// Each iteration has its own `reply`, even once the loop is unrolled.
Task unrolled(void *volatile &frame) {
#pragma unroll
  for (int round = 0; round < 2; round++) {
    int reply = co_await Park{frame};
    out(reply + round);
  }
  co_return 0;
}

// COMMAND: coro-backtrace -full second
// CHECK:      #0 unrolled at {{.*}}locals.cpp:[[@LINE-7]]
// CHECK-NEXT: frame at 0x
// CHECK-NEXT: frame =
// CHECK-NEXT: round = 1
// CHECK-NOT:  reply =

// A task, a handle and a pointer to either will do.
// COMMAND: coro-backtrace task
// COMMAND: coro-backtrace task.h
// COMMAND: coro-backtrace &task
// CHECK-COUNT-3: #0 Account::pay at {{.*}}locals.cpp:39

int main() {
  Account account;
  std::string owner = "Ada";
  Task task = account.pay(in(1000), in(25), owner);
  touch(&task);
  task.run();

  static void *volatile second;
  Task loop = unrolled(second);
  touch(&loop);
  loop.run();
  loop.run();
  probe();
}
