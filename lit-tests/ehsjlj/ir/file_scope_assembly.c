// From LLVM 23, a module holds the user's assembly and ours in two fragments.
// RUN: %clang -O2 -fplugin=%plugin -mllvm -wasmlower-unwind=portable --target=wasm32-wasip1 -c %s -o %t.o
// RUN: llvm-nm %t.o | FileCheck %s %if llvm-19+ %{ --check-prefixes=CHECK,FUNCTION %}
// FUNCTION: __wasmlower_portable_v1_partly_lowered
// CHECK: counter
// FUNCTION: T in_assembly
__asm__(".globaltype counter, i32\n.globl counter\ncounter:");

// clang 18 crashes on this, with the plugin or without.
#if __clang_major__ >= 19
__asm__(".section .text.in_assembly,\"\",@\n.globl in_assembly\nin_assembly:\n"
        ".functype in_assembly () -> ()\nend_function");
#endif

void work(void);
void run(void) { work(), work(); }
