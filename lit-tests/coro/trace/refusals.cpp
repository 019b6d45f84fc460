// RUN: not %traced -c --target=riscv64-linux-gnu -xc++ /dev/null -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TARGET
// TARGET: async traces are for Linux on x86-64 and AArch64, not for riscv64-{{.*}}; use coroutines.cfg

// RUN: not %traced -c %s -o %t 2>&1 | FileCheck %s
// CHECK: refusals.cpp:{{.*}} the promise of `large{{.*}}` is larger than 500 KiB; keep its result on the heap

// RUN: not %traced -fsanitize=safe-stack -c %s -o %t 2>&1 | FileCheck %s --check-prefix=STACK
// STACK: `-fsanitize=safe-stack` cannot be combined with `async-trace.cfg`

// Without the config, nothing is added.
// RUN: clang++ -std=c++20 --config=%tree/share/wasmlower/coroutines.cfg -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=wasmlower_async
// PLAIN: define {{.*}}large

#include <coroutine>

struct Large {
  struct promise_type {
    char result[1 << 20];
    Large get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

Large large() { co_await std::suspend_always{}; }
