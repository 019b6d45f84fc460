// Lines and variables survive in code that was outlined, and the program still
// runs.
// RUN: %agree %s --wasm-flags=-g --levels 0,2,s | FileCheck %s
// CHECK: total 12 after 3

// RUN: llvm-dwarfdump --verify --quiet %t/js-O2/0/debug_info.o
// RUN: llvm-dwarfdump --name=main.guarded --show-children %t/js-O2/0/debug_info.o | FileCheck %s --check-prefixes=MEMORY,VALUE
// RUN: llvm-dwarfdump --name=main --show-children %t/wasm-O2/0/debug_info.o | FileCheck %s --check-prefix=MEMORY
// RUN: llvm-dwarfdump --name=main --show-children %t/js-O0/0/debug_info.o | FileCheck %s --check-prefixes=MEMORY,VALUE
// MEMORY: DW_AT_location{{.*([[:space:]]+\[0x.*)*[[:space:]]+}}DW_AT_name ("progress")
// VALUE: DW_AT_location{{.*([[:space:]]+\[0x.*)*[[:space:]]+}}DW_AT_name ("doubled")

// RUN: llvm-objdump --disassemble-symbols=main.guarded --line-numbers %t/js-O2/0/debug_info.o | FileCheck %s --check-prefix=LINES

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
static int total;
__attribute__((noinline, weak)) int twice(int value) { return 2 * value; }
__attribute__((noinline, weak)) void add(int value) {
  if (value > 6)
    longjmp(env, 1);
  total += value;
}
int main(void) {
  volatile int progress = 0;
  if (!setjmp(env))
    for (int index = 0;; index++) {
      // LINES: debug_info.c:[[@LINE+1]]
      int doubled = twice(index);
      // LINES: debug_info.c:[[@LINE+1]]
      add(doubled);
      progress = index;
    }
  printf("total %d after %d\n", total, progress);
}
