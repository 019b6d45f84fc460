// A command that is kept to Wasm's first version gets the libc that is too.
// RUN: %portable -mcpu=mvp -O2 %s -o %t.wasm
// RUN: wasm-validate --disable-saturating-float-to-int --disable-sign-extension --disable-bulk-memory %t.wasm
// RUN: %wasi %t.wasm | FileCheck %s

#include <stdio.h>

// CHECK: 1 argument
int main(int argc, char **argv) { printf("%hd argument\n", (short)argc); }
