// The address is computed inline where the target and the TLS model allow, and
// else by an accessor.
// DEFINE: %{compile} = %native -O2 -S %s -o -
// RUN: %{compile} --target=x86_64-linux-gnu | FileCheck %s --check-prefixes=CHECK,X86
// RUN: %{compile} --target=x86_64-linux-gnu -fPIC -ftls-model=initial-exec | FileCheck %s --check-prefixes=CHECK,X86
// RUN: %{compile} --target=aarch64-linux-gnu | FileCheck %s --check-prefixes=CHECK,ARM
// RUN: %{compile} --target=x86_64-linux-gnu -fPIC | FileCheck %s --check-prefixes=CHECK,X86
// RUN: %{compile} --target=x86_64-linux-gnu -fPIC -mretpoline | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: %{compile} --target=aarch64-linux-gnu -fPIC | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: %{compile} --target=x86_64-linux-gnu -femulated-tls -mllvm -wasmlower-fiber-strategy=accessor | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: %{compile} --target=aarch64-linux-gnu -mtp=el1 | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: %{compile} --target=aarch64-linux-android | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: %{compile} --target=arm64-apple-macos11 | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: %{compile} --target=riscv64-linux-gnu | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: %{compile} --target=i686-linux-gnu | FileCheck %s --check-prefixes=CHECK,CALL

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT void yield(void);
__thread int first[2];

// Once on each side of the call, however many accesses there are.
// X86: %fs:0
// ARM: TPIDR_EL0
// CALL: {{call|bl}}{{.*}}wasmlower.thread_local
// CHECK-NOT: {{%fs:0|TPIDR_EL0|wasmlower.thread_local}}
// CHECK: {{call|bl}}{{.*}}yield
// X86: %fs:0
// ARM: TPIDR_EL0
// CALL: {{call|bl}}{{.*}}wasmlower.thread_local
// CHECK-NOT: {{%fs:0|TPIDR_EL0|wasmlower.thread_local}}
// CHECK: ret
int task(void) {
  first[0] += first[1];
  yield();
  return first[0] + first[1];
}
