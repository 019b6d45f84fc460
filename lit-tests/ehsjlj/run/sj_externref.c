// A function that calls setjmp passes and receives an externref.
// RUN: %agree %s | FileCheck %s
// CHECK: back

#include <setjmp.h>
#include <stdio.h>
#ifdef __wasm__
typedef __externref_t ref;
#define NIL __builtin_wasm_ref_null_extern()
#else
typedef void *ref;
#define NIL 0
#endif
static jmp_buf env;
__attribute__((noinline, weak)) ref pass(ref r, int jump) {
  if (jump)
    longjmp(env, 1);
  return r;
}
int main(void) {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  pass(pass(NIL, 0), 1);
  return 1;
}
