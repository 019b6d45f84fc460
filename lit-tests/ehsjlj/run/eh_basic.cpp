// Base-class adjustment, rethrow, nested handlers, a throw and catch inside a
// destructor during unwinding.
// RUN: %agree %s | FileCheck %s
// CHECK: guard x
// CHECK-NEXT: B 2
// CHECK-NEXT: A 1

#include <stdio.h>
struct A {
  int a = 1;
  virtual ~A() {}
};
struct B {
  int b = 2;
  virtual ~B() {}
};
struct C : A, B {};
struct Guard {
  ~Guard() {
    try {
      throw 'x';
    } catch (char c) {
      printf("guard %c\n", c);
    }
  }
};
__attribute__((noinline)) static void raise_c() {
  Guard g;
  throw C();
}
int main() {
  try {
    try {
      raise_c();
    } catch (int) {
      puts("int");
    } catch (B &b) {
      printf("B %d\n", b.b);
      throw;
    }
  } catch (double) {
    puts("double");
  } catch (A &a) {
    printf("A %d\n", a.a);
  }
  return 0;
}
