// In the linker the libraries' bodies are there, and calls still share
// wrappers.
//
// RUN: %agree %s --modes js-eh --levels 2 --at-link | FileCheck %s
// CHECK: total 50
//
// DEFINE: %{level} = -O2
// DEFINE: %{outlined} = %emcc %{level} -fexceptions @%emscripten-lto-config %s -o %t.o \
// DEFINE:   && %emlink-under-test -fexceptions -g2 @%emscripten-lto-config %t.o -o %t.js \
// DEFINE:   && llvm-nm %t.wasm
// RUN: %{outlined} > %t.names
// RUN: FileCheck %s --check-prefix=FAST < %t.names
// RUN: not grep -E '(small|pinned).*guarded' %t.names
// FAST-DAG: frees{{.*}}guarded
// FAST-DAG: library{{.*}}guarded
//
// REDEFINE: %{level} = -Oz
// RUN: %{outlined} | FileCheck %s --check-prefix=SMALL --implicit-check-not=guarded
// SMALL: library

#include <stdio.h>
#include <stdlib.h>

static int one() { return 1; }
int (*volatile step)() = one;
void (*volatile release)(void *) = free;

[[gnu::noinline]] void operator delete(void *block) noexcept { release(block); }

#define TWO_STEPS                                                              \
  try {                                                                        \
    return step() + step();                                                    \
  } catch (...) {                                                              \
    return 0;                                                                  \
  }

namespace std::__2 {
[[gnu::noinline, clang::minsize]] int library() { TWO_STEPS }
} // namespace std::__2

[[gnu::noinline, clang::minsize]] int small() { TWO_STEPS }

[[gnu::noinline]] int frees(int count) {
  int total = 0;
  try {
    for (int i = 0; i < count; i++) {
      total += step();
      operator delete(malloc(1));
    }
  } catch (...) {
  }
  return total;
}

// Like a member template of std::string that is given the program's own code.
[[gnu::noinline]] void callsBack() noexcept asm(
    "_ZNSt3__212basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE4eachEv");
void callsBack() noexcept { release(nullptr); }

[[gnu::noinline]] int pinned(int count) {
  int total = 0;
  try {
    for (int i = 0; i < count; i++) {
      total += step();
      callsBack();
    }
  } catch (...) {
  }
  return total;
}

int main(int count, char **) {
  printf("total %d\n", frees(23 * count) + pinned(23 * count) + small() +
                           std::__2::library());
}
