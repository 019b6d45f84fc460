// The unexpected handler may throw what a specification allows, or else cause a
// bad_exception.
// RUN: %agree %s --modes js-eh,portable-eh --plain --flags='-std=c++14 -D_LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS' | FileCheck %s
// CHECK: destroyed
// CHECK-NEXT: unexpected
// CHECK-NEXT: int 4
// CHECK-NEXT: unexpected
// CHECK-NEXT: std::bad_exception
// CHECK-NEXT: in flight 0

#include <exception>
#include <stdio.h>
struct Noisy {
  ~Noisy() { puts("destroyed"); }
};
__attribute__((noinline, weak)) void thrower() { throw 1.5; }
void only_int() throw(int) {
  Noisy noisy;
  thrower();
}
void only_bad() throw(std::bad_exception) { thrower(); }
int main() {
  std::set_unexpected([] {
    puts("unexpected");
    throw 4;
  });
  try {
    only_int();
  } catch (int value) {
    printf("int %d\n", value);
  }
  try {
    only_bad();
  } catch (const std::exception &error) {
    puts(error.what());
  }
  printf("in flight %d\n", std::uncaught_exception());
}
