// A branch, a loop and a try block are each split, and a loop that suspends
// stays in the original.
// RUN: %native -fno-discard-value-names -S -emit-llvm -mllvm -wasmlower-fiber-strategy=split %s -o - | FileCheck %s

#include <wasmlower/fiber.h>
extern "C" {
WASMLOWER_SUSPENDPOINT bool yield();
__thread int count;

// CHECK-LABEL: define {{.*}} @branch(
// CHECK-NOT: @count
// CHECK: call void @branch_resume(
void branch(bool waits) {
  if (waits)
    yield();
  count++;
}

// CHECK-LABEL: define {{.*}} @loop(
// CHECK: while.cond:
// CHECK-NOT: @count
// CHECK: call {{.*}} @loop_resume(
// CHECK: label %while.cond
void loop() {
  while (yield())
    for (int i = 0; i < 9; i++)
      count++;
}

// CHECK-LABEL: define {{.*}} @guarded(
// CHECK: invoke {{.*}} @yield()
// CHECK-DAG: call void @guarded_resume(
// CHECK-DAG: call void @guarded_resume.{{[0-9]+}}(
void guarded() {
  try {
    yield();
    count++;
  } catch (int) {
    count--;
  }
}
}

// A loop that cannot suspend moves whole.
// CHECK-LABEL: define internal {{.*}} @loop_resume(
// CHECK: for.cond:
// CHECK-NOT: @yield
// CHECK: br label %for.cond
