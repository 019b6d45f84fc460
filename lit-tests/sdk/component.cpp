// A component for wasip2 throws and catches, and reports what nothing catches.
// REQUIRES: every-wasi
// DEFINE: %{build} = clang++ --target=wasm32-wasip2 %s -o %t.wasm
// DEFINE: %{run} = not %engine %t.wasm 2>&1 | FileCheck %s
// RUN: %{build} --config=%portable-config && %{run}
// RUN: %{build} --config=%portable-lto-config -O2 -Wl,--wasmlower-exempt=_start && %{run}
// RUN: od -A n -t x1 -N 8 %t.wasm | FileCheck %s --check-prefix=COMPONENT
// COMPONENT: 00 61 73 6d 0d 00 01 00
#include <csetjmp>
#include <filesystem>
#include <iostream>

int main() {
  // CHECK: jumped
  jmp_buf escape;
  if (!setjmp(escape))
    longjmp(escape, 1);
  std::cerr << "jumped\n";
  // CHECK-NEXT: caught absent
  try {
    return std::filesystem::file_size("absent");
  } catch (const std::filesystem::filesystem_error &error) {
    std::cerr << "caught " << error.path1().string() << "\n";
  }
  // CHECK-NEXT: wasmlower: terminating due to an uncaught exception of type std::runtime_error: disk full
  throw std::runtime_error("disk full");
}
