// A debugger shows lines and variables in a resume function, and in the frame
// that called it.
// DEFINE: %{debug} = gdb -nx -batch -ex 'break probe' -ex run -ex up -ex 'info locals' -ex 'info args' -ex up -ex 'info locals' %t
// RUN: %native -g -mllvm -wasmlower-fiber-strategy=split %s -o %t
// RUN: %{debug} | FileCheck %s
// RUN: %native -g -O2 -mllvm -wasmlower-fiber-strategy=split %s -o %t
// RUN: %{debug} | FileCheck %s

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT __attribute__((noinline, weak)) void yield(void) {}
__attribute__((noinline, weak)) void probe(int *kept) {}
__thread int slot = 3;

// CHECK: in task_resume {{.*}}debugger.c:[[@LINE+10]]
// CHECK-DAG: early = 14
// CHECK-DAG: late = 17
// CHECK: in task {{.*}}debugger.c
// CHECK-DAG: early = 14
// CHECK-DAG: late = 17
__attribute__((noinline, weak)) int task(int seed) {
  int early = seed * 2;
  yield();
  int late = early + slot;
  probe(&late);
  return early + late;
}
int main(void) { return task(7) != 31; }
