// The address of setjmp is an argument of an ordinary call; that call must not
// be taken for a setjmp call.
// RUN: %agree %s | FileCheck %s
// CHECK: publish setjmp 1
// CHECK-NEXT: 7 1

#include <setjmp.h>
#include <stdio.h>
__attribute__((noinline, weak)) int publish(char *name, void *fn) {
  printf("publish %s %d\n", name, fn != 0);
  return 7;
}
int main(void) {
  static char name[64] = "setjmp";
  int r = publish(name, (void *)_setjmp);
  printf("%d %d\n", r, name[0] == 's');
  return 0;
}
