// EM_ASM_PTR, which uses a different import from EM_ASM_INT, in a function that
// calls setjmp.
// RUN: %agree %s --modes js,js-eh,wasm,wasm-eh | FileCheck %s
// CHECK: text
// CHECK-NEXT: back

#include <setjmp.h>
#include <stdio.h>
#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#define SKIP(p) EM_ASM_PTR({ return $0 + 2; }, p)
#else
#define SKIP(p) ((p) + 2)
#endif
static jmp_buf env;
int main(void) {
  if (setjmp(env)) {
    puts("back");
    return 0;
  }
  puts((const char *)SKIP("xxtext"));
  longjmp(env, 1);
}
