// AddressSanitizer moves the slot off the stack, and must not object to what a
// trace reads.
// REQUIRES: address-sanitizer
// RUN: %traced -O1 -fsanitize=address,undefined -fno-sanitize-recover %s -o %t
// RUN: %t > %t.trace && %symbolize < %t.trace | FileCheck %s

#include "task.h"

// CHECK:      print_trace at
// CHECK-NEXT: middle at sanitizer.cpp:
// CHECK-NEXT: outer at sanitizer.cpp:
// CHECK-NEXT: {{resume|main}} at
Task inner() {
  print_trace("trace");
  co_return;
}
Task middle() { co_await inner(); }
Task outer() { co_await middle(); }
int main() { outer().handle.resume(); }
