// A callee sees the same stack after a longjmp as after its setjmp, whatever
// was allocated before or since.
// RUN: %agree %s | FileCheck %s
// CHECK: same same 3

#include <alloca.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
static jmp_buf env;
static volatile uintptr_t at_setjmp;
__attribute__((noinline, weak)) void use(void *memory) {}
__attribute__((noinline, weak)) uintptr_t depth(void) {
  volatile char here = 0;
  use((void *)&here);
  return (uintptr_t)&here;
}
__attribute__((noinline, weak)) const char *after_alloca(int size) {
  if (setjmp(env))
    return depth() == at_setjmp ? "same" : "moved";
  at_setjmp = depth();
  use(alloca(size));
  longjmp(env, 1);
}
__attribute__((noinline, weak)) const char *after_array(int size) {
  {
    char array[size];
    use(array);
  }
  if (setjmp(env))
    return depth() == at_setjmp ? "same" : "moved";
  at_setjmp = depth();
  {
    char array[2 * size];
    use(array);
  }
  longjmp(env, 1);
}
__attribute__((noinline, weak)) int array_before(int size) {
  char array[size];
  volatile int passes = 0;
  setjmp(env);
  use(array);
  if (++passes < 3)
    longjmp(env, 1);
  return passes;
}
int main(void) {
  printf("%s %s %d\n", after_alloca(100), after_array(100), array_before(100));
}
