// A module is treated if it refers to a suspend point, however that was named.
// DEFINE: %{compile} = %native --target=x86_64-linux-gnu -S -emit-llvm %s -o -
// RUN: %{compile} -DMARK= | FileCheck %s --check-prefix=UNTOUCHED
// RUN: %{compile} -DMARK= -mllvm -wasmlower-fiber-suspend=unused | FileCheck %s --check-prefix=UNTOUCHED
// RUN: %{compile} -DMARK=WASMLOWER_SUSPENDPOINT -mllvm -wasmlower-fiber=off | FileCheck %s --check-prefix=UNTOUCHED
// RUN: %{compile} -DMARK= -mllvm -wasmlower-fiber=all | FileCheck %s
// RUN: %{compile} -DMARK= -mllvm -wasmlower-fiber-suspend=other,scheduler::yield | FileCheck %s --check-prefixes=CHECK,MARKED
// RUN: %{compile} -DMARK= -mllvm -wasmlower-fiber-suspend=_ZN9scheduler5yieldEv | FileCheck %s --check-prefixes=CHECK,MARKED
// RUN: %{compile} '-DMARK=__attribute__((annotate("user_fiber_suspendpoint")))' | FileCheck %s --check-prefixes=CHECK,MARKED

// UNTOUCHED: call {{.*}} @llvm.threadlocal.address
// Another tool's annotation stays, and ours goes.
// CHECK: @llvm.global.annotations = appending global [1 x
// CHECK: GOTTPOFF
// MARKED: "user_fiber_suspendpoint"

#include <wasmlower/fiber.h>
#ifndef MARK
#define MARK
#endif

namespace scheduler {
MARK void yield();
}
void unused();
__thread int count;
__attribute__((annotate("other"))) void task() {
  scheduler::yield();
  count++;
}
