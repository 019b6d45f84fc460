// A deadlock stops the program, and says where each thread waits.
// RUN: %lowered --driver-mode=g++ -O1 %s -o %t.wasm && not %wasi %t.wasm 2>&1 | FileCheck %s
// RUN: %threads --driver-mode=g++ -O1 %s -o %t.real.wasm
// RUN: %rewriter %t.real.wasm --lower-threads -o %t.wasm && not %wasi %t.wasm 2>&1 | FileCheck %s
//
// Two threads have ended, and are not listed.
// CHECK: the locks are at 0x[[#%x,LEFT:]] and 0x[[#%x,RIGHT:]]
// CHECK: wasmlower: deadlock: every thread waits, and none has a timeout
// CHECK-NEXT: {{^}}  the main thread waits on address
// CHECK: in {{.*}}thread::join
// CHECK: {{^}}  thread 1 waits on address 0x[[#%x,RIGHT+4]]
// CHECK: in {{.*}}mutex::lock
// CHECK-NEXT: in bank::transfer{{$}}
// CHECK: {{^}}  thread 2 waits on address 0x[[#%x,LEFT+4]]
// CHECK: in bank::transfer{{$}}
// CHECK-NOT: thread 3
//
// RUN: %lowered --driver-mode=g++ -std=c++20 -DLATCH %s -o %t.wasm && not %wasi %t.wasm 2>&1 | FileCheck %s --check-prefix=LATCH
// LATCH: the main thread waits on address
// LATCH: in {{.*}}latch::wait
//
// RUN: %lowered --driver-mode=g++ -O1 -s %s -o %t.wasm && not %wasi %t.wasm 2>&1 | FileCheck %s --check-prefix=STRIPPED
// STRIPPED: thread 2 waits on address
// STRIPPED-NEXT: in #{{[0-9]+$}}
#include <cstdio>
#include <latch>
#include <mutex>
#include <thread>

static std::mutex left, right;

namespace bank {
[[gnu::noinline]] void transfer(std::mutex *from, std::mutex *to) {
  const std::lock_guard first(*from);
  std::this_thread::yield();
  const std::lock_guard second(*to);
  puts("ran on");
}
} // namespace bank

int main() {
#ifdef LATCH
  std::latch(1).wait();
#endif
  fprintf(stderr, "the locks are at %p and %p\n", &left, &right);
  std::thread([] {}).join();
  std::thread one(bank::transfer, &left, &right),
      other(bank::transfer, &right, &left);
  std::thread([] {}).join();
  one.join();
}
