// A call inside a try block passes and receives an externref.
// RUN: %agree %s | FileCheck %s
// CHECK: caught

#include <stdio.h>
#ifdef __wasm__
typedef __externref_t ref;
#define NIL __builtin_wasm_ref_null_extern()
#else
typedef void *ref;
#define NIL 0
#endif
__attribute__((noinline, weak)) ref pass(ref r, int fail) {
  if (fail)
    throw 1;
  return r;
}
int main() {
  try {
    pass(pass(NIL, 0), 1);
  } catch (int) {
    puts("caught");
  }
  return 0;
}
