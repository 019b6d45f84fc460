// Two setjmp sites, repeated jumps, longjmp(env, 0), and a jump that skips an
// inner setjmp frame.
// RUN: %agree %s | FileCheck %s
// CHECK: a0
// CHECK-NEXT: b again
// CHECK-NEXT: a1
// CHECK-NEXT: a9

#include <setjmp.h>
#include <stdio.h>
static jmp_buf a, b, inner;
__attribute__((noinline)) static void go(jmp_buf e, int v) { longjmp(e, v); }
__attribute__((noinline)) static void middle(void) {
  if (!setjmp(inner))
    go(a, 9);
  puts("wrong frame");
}
int main(void) {
  static int n;
  switch (setjmp(a)) {
  case 0:
    puts("a0");
    break;
  case 1:
    puts("a1");
    break;
  case 9:
    puts("a9");
    return 0;
  }
  if (setjmp(b))
    puts("b again");
  n++;
  if (n == 1)
    go(b, 4);
  if (n == 2)
    go(a, 0);
  middle();
  return 1;
}
