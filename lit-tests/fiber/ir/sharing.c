// A reload serves the next iteration too, unless a call comes in between.
// RUN: %native -O2 -S -emit-llvm --target=x86_64-linux-gnu -mllvm -wasmlower-fiber=all %s -o - | FileCheck %s

void work(int);
__thread int counter, other;
static void count(int by) { counter += by; }

// What one iteration stores, the next has in a register.
// CHECK-LABEL: @carried(
// CHECK:       %fs:0
// CHECK:       phi
// CHECK-NOT:   {{%fs:0|load}}
// CHECK:       call void @work
// CHECK:       %fs:0
// CHECK-NOT:   %fs:0
// CHECK:       ret void
void carried(int rounds) {
  while (rounds--) {
    work(counter);
    count(rounds);
  }
}

// CHECK-LABEL: @two_variables(
// CHECK:       %fs:0
// CHECK-NOT:   %fs:0
// CHECK:       ret i32
int two_variables(void) { return counter + other; }
