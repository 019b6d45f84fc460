// LLVM's tools see each pass under its own name.
// DEFINE: %{wasm} = %clang -O2 -fexceptions -mllvm -enable-emscripten-cxx-exceptions -S -emit-llvm %s -o %t.ll
// DEFINE: %{native} = %native -O2 -DFIBER -S -emit-llvm %s -o %t.ll

// RUN: %{wasm} -mllvm -print-after=wasm-lower-em-ehsjlj 2>&1 | FileCheck %s --check-prefix=AFTER --implicit-check-not='IR Dump'
// AFTER: IR Dump After wasm-lower-em-ehsjlj on [module]
// AFTER: __invoke_

// A pass's name selects its steps on single functions too.
// RUN: %{native} -mllvm -print-before=fiber-suspend-split 2>&1 | FileCheck %s --check-prefix=STEPS
// STEPS: IR Dump Before fiber-suspend-split on [module]
// STEPS: IR Dump Before fiber-suspend-split<share-reloads> on count

// RUN: %{native} -mllvm -print-changed 2>&1 | FileCheck %s --check-prefix=CHANGED
// CHANGED: After coro-frame-entry-fixup on [module] omitted because no change
// CHANGED: After fiber-suspend-split on [module] ***

// RUN: %clang -O2 -fexceptions -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: %opt -O2 -time-passes -disable-output %t.bc 2>&1 | FileCheck %s --check-prefix=TIME --implicit-check-not=WasmLower
// TIME-DAG: %) {{ *}}coro-frame-entry-fixup
// TIME-DAG: %) {{ *}}fiber-suspend-split
// TIME-DAG: %) {{ *}}wasm-lower-em-ehsjlj

// A release build of LLVM prints its statistics only in this way.
// RUN: %{wasm} -Xclang -stats-file=- | FileCheck %s --check-prefix=STATS
// STATS: "wasm-lower-em-ehsjlj.NumGuardedCalls": 3
// STATS: "wasm-lower-em-ehsjlj.NumLoweredFunctions": 1
// STATS: "wasm-lower-em-ehsjlj.NumOutlinedRegions": 1

// Bisection skips the optimisations, and never the lowering.
// DEFINE: %{bisect} = %opt -S %t.optimized.ll -opt-bisect-limit
// RUN: opt -O2 -S %t.bc -o %t.optimized.ll
// RUN: %{bisect}=2 -passes='wasm-lower-em-ehsjlj<js>' 2>&1 | FileCheck %s --check-prefix=OUTLINED
// OUTLINED: running pass (1) wasm-lower-em-ehsjlj<infer-unwinds> on [module]
// OUTLINED: running pass (2) wasm-lower-em-ehsjlj<outline> on attempt
// OUTLINED: define {{.*}}@attempt.guarded
// RUN: %{bisect}=1 -passes='wasm-lower-em-ehsjlj<js>' 2>&1 | FileCheck %s --check-prefix=WRAPPED --implicit-check-not=.guarded
// WRAPPED: NOT running pass (2) wasm-lower-em-ehsjlj<outline> on attempt
// WRAPPED-COUNT-3: call {{.*}}@__invoke_void_i32(ptr @step
// RUN: %{bisect}=0 -passes='wasm-lower-em-ehsjlj<portable>' 2>&1 | FileCheck %s --check-prefix=CHECKED
// CHECKED: NOT running pass (2) wasm-lower-em-ehsjlj<omit-checks> on attempt
// CHECKED: load volatile {{.*}}_unwinding
// RUN: %{native} -mllvm -opt-bisect-limit=0 2>&1 | FileCheck %s --check-prefix=UNSHARED
// UNSHARED: NOT running pass ({{[0-9]+}}) fiber-suspend-split{{(<share-reloads>)?}} on count
// RUN: grep wasmlower-reload %t.ll

// A printed pipeline can be given back.
// RUN: %opt -passes='function(fiber-suspend-split<share-reloads>)' -print-pipeline-passes %t.bc -disable-output \
// RUN:   | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: function(fiber-suspend-split<share-reloads>)

#ifdef FIBER
#include <wasmlower/fiber.h>

WASMLOWER_SUSPENDPOINT void yield();
static thread_local int total;

extern "C" int count() {
  yield();
  return ++total;
}
#else
extern "C" void step(int);

extern "C" bool attempt() {
  try {
    step(1);
    step(2);
    step(3);
  } catch (...) {
    return false;
  }
  return true;
}
#endif
