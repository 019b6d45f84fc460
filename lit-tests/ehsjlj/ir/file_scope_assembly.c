// From LLVM 23, a module holds the user's assembly and ours in two fragments.
// RUN: %clang -O2 -fplugin=%plugin -mllvm -wasmlower-unwind=portable --target=wasm32-wasip1 -c %s -o %t.o
// RUN: llvm-nm %t.o | FileCheck %s
// CHECK: __wasmlower_portable_v1_partly_lowered
// CHECK: T in_assembly
__asm__(".section .text.in_assembly,\"\",@\n.globl in_assembly\nin_assembly:\n"
        ".functype in_assembly () -> ()\nend_function");

void work(void);
void run(void) { work(), work(); }
