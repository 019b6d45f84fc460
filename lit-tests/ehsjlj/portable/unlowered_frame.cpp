// RUN: clang --target=wasm32-wasip1 -O2 -c %S/Inputs/apply.c -o %t.o
// DEFINE: %{build} = %portable --driver-mode=g++ %s %t.o -o %t.wasm
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not='ran on{{$}}' --check-prefix
// DEFINE: %{all} = \
// DEFINE:   not %wasi %t.wasm throw %{check}=THROW && \
// DEFINE:   not %wasi %t.wasm jump %{check}=JUMP && \
// DEFINE:   not %wasi %t.wasm pointer %{check}=JUMP && \
// DEFINE:   not %wasi %t.wasm unknown-pointer %{check}=AGAIN && \
// DEFINE:   %wasi %t.wasm within | FileCheck %s --check-prefix=WITHIN
//
// The frame check does this where emcc links without us. Here the exemption
// keeps the linker from adding checks.
// DEFINE: %{unguarded} = -Wl,--wasmlower-exempt=%t.o -mllvm -wasmlower-unwind-check
// RUN: %{build} %{unguarded} && %{all}
// RUN: %{build} -O2 %{unguarded} && %{all}
//
// THROW: wasmlower: an exception cannot pass through `apply`, which was not lowered
// JUMP: wasmlower: a longjmp cannot pass through `apply`, which was not lowered
// AGAIN: wasmlower: a function that was not lowered ran on after an unwind, and called `jump`
// WITHIN: caught inside
// WITHIN: ran on
//
// A frame that was lowered passes, whatever its own file checks and whatever
// the linker calls it.
// RUN: %portable -O2 -c %S/Inputs/apply.c -o %t.o
// RUN: %{build} %{unguarded} && %wasi %t.wasm pointer %{check}=PASSES
// RUN: %{build} %{unguarded} -DWRAP -Wl,--wrap=apply && %wasi %t.wasm jump %{check}=PASSES
// RUN: %portable -O2 -flto -c %S/Inputs/apply.c -o %t.o
// RUN: %{build} %{unguarded} && %wasi %t.wasm jump %{check}=PASSES
// PASSES: jumped
#include <csetjmp>
#include <cstdio>
#include <string_view>

using Apply = void(void (*)());
extern "C" Apply apply, __real_apply, *find_apply_twice();

#ifdef WRAP
extern "C" void __wrap_apply(void (*callback)()) { __real_apply(callback); }
#endif

static jmp_buf escape;

static void jump() { longjmp(escape, 1); }

static void catch_inside() {
  try {
    throw 1;
  } catch (int) {
    puts("caught inside");
  }
}

int main(int, char **arguments) {
  const std::string_view name = arguments[1];
  Apply *volatile pointer = apply;
  try {
    if (setjmp(escape))
      puts("jumped");
    else if (name == "throw")
      apply([] { throw 1; });
    else if (name == "jump")
      apply(jump);
    else if (name == "pointer")
      pointer(jump);
    else if (name == "unknown-pointer")
      find_apply_twice()(jump);
    else
      apply(catch_inside);
  } catch (int) {
    puts("ran on");
  }
}
