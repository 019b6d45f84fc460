// A suspended coroutine can be read from its handle, in a live process and in a
// core dump.
// RUN: clang++ -std=c++20 -g -c %S/Inputs/support.cpp -o %t.support.o
// RUN: %native --driver-mode=g++ -std=c++20 -O2 -g -I%S/Inputs %s %t.support.o -o %t
// DEFINE: %{print} = -ex 'source %include/../share/wasmlower/coro_frame.py' -ex 'print $coro_frame(suspended)'
// RUN: gdb -nx -batch -ex 'break probe_at' -ex run %{print} -ex 'gcore %t.core' %t | FileCheck %s
// RUN: gdb -nx -batch %{print} %t %t.core | FileCheck %s

#include "support.h"

void *volatile suspended;

Task account(int balance, int fee) {
  int history[2] = {in(7), in(8)};
  touch(history);
  co_await Tick{};
  // CHECK-DAG: balance_line[[@LINE+1]] = 975
  balance = in(balance - fee);
  co_await std::suspend_always{};
  touch(history);
  co_return balance + fee;
}
// CHECK-DAG: {{ }}fee = 25
// CHECK-DAG: history = {7, 8}
// CHECK-DAG: __promise = {tag = 4242

int main() {
  Task task = account(in(1000), in(25));
  task.run();
  suspended = task.h.address();
  probe();
}
