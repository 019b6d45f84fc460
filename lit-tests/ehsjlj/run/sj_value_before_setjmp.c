// Unmodified non-volatile locals keep their values after longjmp, including a
// value computed in one branch only.
// RUN: %agree %s | FileCheck %s
// CHECK: 15 22 kept

#include <setjmp.h>
#include <stdio.h>
static jmp_buf env;
__attribute__((noinline, weak)) int get(int v) { return v; }
__attribute__((noinline, weak)) void go(void) { longjmp(env, 1); }
int main(void) {
  int base = get(5) * 3;
  if (get(1)) {
    int only = get(7) + base;
    char text[8] = "kept";
    if (setjmp(env)) {
      printf("%d %d %s\n", base, only, text);
      return 0;
    }
    get(text[0]);
  }
  go();
  return 1;
}
