// An object that was compiled with the first release's libc++ 19 and wasi-libc
// shares the standard library's types with today's code.
// REQUIRES: portable
// DEFINE: %{build} = -w %s %S/Inputs/v1/standard.o -o %t.wasm && %wasi %t.wasm | FileCheck %s
// RUN: %portable --driver-mode=g++ %{build}
// RUN: clang++ --target=wasm32-wasip1 --config=%portable-lto-config -O2 %{build}
#include "Inputs/standard.h"
#include <cstdio>

int main() {
  Everything all;
  // CHECK: 10 11111 111 10 11 1.5 11 1 1 11 1
  fill_in_old_code(all, 1);
  puts(describe(all).c_str());
  // CHECK-NEXT: 30 20222 212 30 22 2.5 22 1/2 1 2 22 2
  fill(all, 2);
  puts(describe_in_old_code(all).c_str());
  // CHECK-NEXT: 60 31333 313 60 33 3.5 33 1/2/3 1 2 3 33 3
  fill_in_old_code(all, 3);
  puts(describe(all).c_str());

  // CHECK-NEXT: sum 11169, parsed -42
  std::array<int, 1> array{10000};
  printf("sum %d, parsed %ld\n",
         add_in_old_code(std::make_unique<int>(100), all.shared, {0, 1000},
                         array.begin(), std::string_view("A").begin(),
                         all.bits.begin()),
         parse_in_old_code("-42"));

  // CHECK-NEXT: clock 2
  // CHECK-NEXT: caught
  int pair[] = {2, 1};
  printf("clock %d\n", sort_in_old_code(pair, [](auto, auto) { return 0; }));
  try {
    sort_in_old_code(pair, [](auto, auto) -> int { throw 1; });
  } catch (int) {
    puts("caught");
  }
}
