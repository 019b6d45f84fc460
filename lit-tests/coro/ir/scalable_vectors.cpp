// A scalable vector has no size at compile time, and LLVM aborts if it is asked
// for one.
// REQUIRES: other-targets
// DEFINE: %{compile} = %native --driver-mode=g++ --target=aarch64-linux-gnu -march=armv8-a+sve \
// DEFINE:   --sysroot=/ --gcc-toolchain=/usr -std=c++20 -g -c %s -o %t.o
// RUN: %{compile} -O2 && llvm-dwarfdump --verify %t.o
// RUN: llvm-dwarfdump --name=count %t.o | FileCheck %s
// RUN: %{compile} -O2 -mllvm -wasmlower-coro=keep
// RUN: %{compile} -O1 -mllvm -wasmlower-fiber=all -mllvm -wasmlower-fiber-strategy=split
// CHECK: DW_AT_name ("count")

#include <arm_sve.h>
#include <coroutine>

struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

void use(svfloat32_t), fill(svfloat32_t *);

static void square(float *numbers) {
  svbool_t all = svptrue_b32();
  svfloat32_t loaded = svld1(all, numbers);
  use(svmul_x(all, loaded, loaded));
}

Task coroutine(float *numbers, int count) {
  square(numbers);
  co_await std::suspend_always{};
  square(numbers + count);
}

thread_local int calls;
[[clang::annotate("user_fiber_suspendpoint")]] void yield();

void on_fiber() {
  calls++;
  yield();
  svfloat32_t in_memory;
  fill(&in_memory);
  calls++;
}
