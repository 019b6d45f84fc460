// EM_ASM_INT reaches the setjmp function only through inlining.
// RUN: %agree %s --modes js,js-eh,wasm,wasm-eh | FileCheck %s
// CHECK: 42
// CHECK-NEXT: back

#include <setjmp.h>
#include <stdio.h>
#ifdef __EMSCRIPTEN__
#include <emscripten.h>
static int twice(int x) {
  return EM_ASM_INT({ return $0 * 2; }, x);
}
#else
static int twice(int x) { return x * 2; }
#endif
static jmp_buf env;
int main(void) {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  printf("%d\n", twice(21));
  longjmp(env, 1);
}
