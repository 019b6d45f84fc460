// libc++abi's assertions name their file. A program must not learn where the
// runtime was built.
//
// RUN: %portable --driver-mode=g++ -O2 %s -o %t.wasm
// RUN: llvm-strings %t.wasm | FileCheck %s --match-full-lines
// CHECK: libcxxabi/src/private_typeinfo.cpp

struct Error {};

int main() {
  try {
    throw Error();
  } catch (const Error &) {
  }
}
