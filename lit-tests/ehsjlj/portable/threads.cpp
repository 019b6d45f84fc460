// A thread is an instance that shares the memory. With a libc that has no
// threads, two instances take turns: one throws while the other is within a
// handler, and then within a cleanup.
// REQUIRES: llvm-22+
// RUN: rm -rf %t && mkdir -p %t/lib %t/bin && cp %plugin %t/lib/ && cp %linker %t/bin/
// RUN: %runtime-cmake -B %t/build -DCMAKE_INSTALL_PREFIX=%t -DCMAKE_CXX_FLAGS='-matomics -mbulk-memory'
// RUN: cmake --build %t/build --target install
// DEFINE: %{flags} = -O2 -matomics -mbulk-memory -mexec-model=reactor %s -o %t.wasm \
// DEFINE:   -Wl,--import-memory,--shared-memory,--max-memory=1048576,--export=__stack_pointer,--export=__wasm_init_tls
// RUN: clang++ --target=wasm32-wasip1 --config=%t/share/wasmlower/portable.cfg %{flags} -Wl,--no-check-features
// RUN: %node %S/Inputs/two_threads.mjs %t.wasm | FileCheck %s
//
// CHECK: second: current 0, uncaught 0, caught 2
// CHECK-NEXT: second: current 0, uncaught 0, caught 2
// CHECK-NEXT: first: current 1, uncaught 0, caught 1
// CHECK-NEXT: second: trapped
//
// A runtime that was built for one thread does not link into such a program.
// RUN: not %portable --driver-mode=g++ %{flags} -fuse-ld=%llvm-bin/wasm-ld -Wl,--error-limit=0 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: --shared-memory is disallowed
#include <exception>

#define IMPORT(name) [[clang::import_name(#name)]] void name
#define EXPORT(name) [[clang::export_name(#name)]] void name

IMPORT(run_other)(bool catches) noexcept;
IMPORT(report)(bool has_current, int uncaught, int caught) noexcept;

struct Yields {
  ~Yields() { run_other(true); }
};

EXPORT(first)() {
  try {
    try {
      throw 1;
    } catch (int) {
      Yields yields;
      run_other(true);
      throw;
    }
  } catch (int code) {
    report(bool(std::current_exception()), std::uncaught_exceptions(), code);
    run_other(false);
  }
}

EXPORT(second)() {
  const bool has_current = bool(std::current_exception());
  const int uncaught = std::uncaught_exceptions();
  try {
    throw 2;
  } catch (int code) {
    report(has_current, uncaught, code);
  }
}

EXPORT(uncaught)() { throw 3; }
