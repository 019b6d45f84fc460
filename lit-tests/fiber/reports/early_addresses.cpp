// C++17 has `object` and `array` evaluated before the call in
// `object.method(f())` and `array[f()]`. Either the pass computes the address
// again, or it warns.
// DEFINE: %{check} = -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %native -g %{check}
// RUN: %native -g -O2 %{check}
// RUN: %native -g -O2 --target=arm64-apple-macos14 %{check}

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT int read();
int plain();
struct Log {
  int last;
  void add(int);
  Log &operator<<(int);
  Log &other(int);
};
extern thread_local Log log;
extern thread_local int counts[4];
__thread Log left, right;
__thread int direct[4];

// CHECK: early_addresses.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
void method() { log.add(read()); }
// CHECK: early_addresses.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
int element() { return counts[read()]; }
// CHECK: early_addresses.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
void chosen(bool first) { (first ? left : right).add(read()); }
// CHECK: early_addresses.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
int &returned() { return counts[read()]; }
// CHECK: early_addresses.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
void chained() { log << 1 << read(); }
// CHECK: early_addresses.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
void chained_directly() { left << 1 << read(); }

// None of these is a fault.
void recomputed() { left.add(direct[read()]); }
int &recomputed_and_returned() { return direct[read()]; }
void right_side_first() { counts[1] = read(); }
void no_suspend() { log << counts[plain()] << plain(); }
void another_object() { log.other(1).add(read()); }
void before_the_chain() {
  int value = read();
  log << 1 << value;
}
