// What cannot be split is reloaded, with a remark.
// DEFINE: %{split} = %native -std=c++20 -S -emit-llvm -mllvm -wasmlower-fiber-strategy=split -Rpass-missed=fiber %s -o %t.ll
// RUN: %{split} 2>&1 | FileCheck %s
// RUN: %{split} --target=x86_64-pc-windows-msvc -DFUNCLETS 2>&1 | FileCheck %s --check-prefixes=CHECK,WINDOWS
// RUN: FileCheck %s --check-prefix=BUNDLE < %t.ll

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT void yield();
__thread int count;

// CHECK: fallback.cpp:[[@LINE+1]]:{{.*}} uses `reload`, because it must be inlined
__attribute__((always_inline)) void inlined() { count++; }

// CHECK: fallback.cpp:[[@LINE+3]]:{{.*}} uses `reload`, because it has a computed `goto`
void threaded(void *next) {
again:
  count++;
  yield();
  goto *(next ? next : &&again);
}

#ifdef FUNCLETS
// WINDOWS: uses `reload`, because it has Windows or Wasm exception handlers
// BUNDLE: call ptr @wasmlower.thread_local() #{{[0-9]+}} [ "funclet"(
void handles() {
  try {
    yield();
  } catch (...) {
    count++;
  }
}
#endif
