// An exception keeps the trace of its throw, also one from inside the C++
// library.
// RUN: %traced -O2 %s -o %t && %t | %symbolize | FileCheck %s
// RUN: %traced -O2 %s -Wl,--wrap=__cxa_throw -o %t && %t | %symbolize | FileCheck %s
// RUN: %traced -O2 %s -static-libstdc++ -Wl,--wrap=__cxa_throw -o %t
// RUN: %t | %symbolize | FileCheck %s
// RUN: %traced -O2 %s -static-libstdc++ -o %t && %t | %symbolize | FileCheck %s --check-prefix=NONE
// NONE:      library
// NONE-NEXT: never thrown

#include "task.h"
#include <cassert>
#include <vector>

int alive;
struct Error {
  Error() { alive++; }
  ~Error() { alive--; }
};

// CHECK:      own
// CHECK-NEXT: inner at throws.cpp:[[#@LINE+9]]:
// CHECK-NEXT: outer at throws.cpp:[[#@LINE+12]]:
// CHECK:      library
// CHECK-NEXT: {{ at }}
// CHECK:      _M_range_check at
// CHECK-NEXT: outer at throws.cpp:[[#@LINE+8]]:
// CHECK:      never thrown
// CHECK-NOT:  {{ at }}
Task inner(bool is_own) {
  is_own ? throw Error() : std::vector<int>().at(1);
  co_return;
}

Task outer(bool is_own) { co_await inner(is_own); }

void print_throw(const char *title, std::exception_ptr error) {
  void *addresses[64];
  print(title, addresses,
        wasmlower_async_throw_backtrace(error, addresses, 64));
}

int main() {
  for (bool is_own : {true, false}) {
    Task task = outer(is_own);
    task.handle.resume();
    print_throw(is_own ? "own" : "library", task.handle.promise().error);
  }
  assert(alive == 0);
  // It gets the memory of the first.
  print_throw("never thrown", std::make_exception_ptr(Error()));
}
