// An exception that no caller can catch stops where it is thrown, so that no
// destructor runs and the engine's backtrace shows the place.
// DEFINE: %{check} = %node --no-warnings %S/Inputs/backtrace.mjs %t.wasm 2>&1 | FileCheck %s --implicit-check-not=destroyed
// RUN: %portable --driver-mode=g++ %s -o %t.wasm && %{check}
// RUN: %portable --driver-mode=g++ -O2 -g %s -o %t.wasm && %{check} --check-prefixes=CHECK,LINE
// RUN: clang++ --target=wasm32-wasip1 --config=%portable-lto-config %s -o %t.wasm && %{check}
#include <cstdio>
#include <stdexcept>

struct Noisy {
  ~Noisy() { std::fputs("destroyed\n", stderr); }
};

namespace table {
[[gnu::noinline]] int lookup(int key) {
  // CHECK: wasmlower: terminating due to an uncaught exception of type std::out_of_range: no such key
  // CHECK-NEXT: wasmlower: it was thrown in table::lookup
  // LINE-SAME: , at {{.*}}throw_site.cpp:[[@LINE+2]]
  if (key)
    throw std::out_of_range("no such key");
  return 0;
}
} // namespace table

// CHECK: at {{.*}}table::lookup
// CHECK: at {{.*}}nested
[[gnu::noinline]] static int nested(int key, int depth) {
  Noisy noisy;
  try {
    return depth ? nested(key, depth - 1) : table::lookup(key);
  } catch (const std::runtime_error &) {
    return 3;
  }
}

int main(int count, char **) {
  try {
    return nested(count, 2);
  } catch (int) {
    return 2;
  }
}
