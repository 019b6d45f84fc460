// Under clang the lowering follows LLVM's flags, unless an option of ours says
// otherwise.
// DEFINE: %{clang} = %clang -fplugin=%plugin -S -emit-llvm %s -o -
// RUN: %{clang} | FileCheck %s --check-prefix=NONE
// RUN: %{clang} -mllvm -enable-emscripten-sjlj | FileCheck %s --check-prefix=EACH
// RUN: %{clang} -mllvm -enable-emscripten-sjlj -O1 | FileCheck %s --check-prefix=ONCE
// RUN: %{clang} -mllvm -enable-emscripten-sjlj -O1 -mllvm -wasmlower-unwind-plain | FileCheck %s --check-prefix=EACH
// RUN: %{clang} -mllvm -enable-emscripten-sjlj -mllvm -wasmlower-unwind=off | FileCheck %s --check-prefix=NONE
// RUN: %{clang} -mllvm -wasmlower-unwind=js | FileCheck %s --check-prefix=EACH
// RUN: %{clang} -mllvm -wasmlower-unwind=wasm | FileCheck %s --check-prefix=WASM
// NONE: call i32 @setjmp(
// EACH: @__invoke_void(ptr @work)
// ONCE: @__invoke_void_ptr(ptr @protect.guarded,
// WASM: catchswitch

// RUN: %{clang} -O1 -mllvm -enable-emscripten-sjlj -Rpass=wasm-lower 2>&1 | FileCheck %s --check-prefix=REMARK

int setjmp(void *) __attribute__((returns_twice));
void work(void);

void protect(void *env) {
  // REMARK: clang_options.c:[[@LINE+1]]:{{.*}} remark: one wrapper per activation
  if (!setjmp(env))
    for (;;)
      work();
}
