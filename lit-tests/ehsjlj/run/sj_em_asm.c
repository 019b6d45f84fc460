// EM_ASM_INT in a function that calls setjmp, arriving there directly.
// RUN: %agree %s --modes js,js-eh,wasm,wasm-eh | FileCheck %s
// CHECK: 42
// CHECK-NEXT: back

#include <setjmp.h>
#include <stdio.h>
#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#define TWICE(x) EM_ASM_INT({ return $0 * 2; }, x)
#else
#define TWICE(x) ((x) * 2)
#endif
static jmp_buf env;
int main(void) {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  printf("%d\n", TWICE(21));
  longjmp(env, 1);
}
