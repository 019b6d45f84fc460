// Unwinds of both kinds pass a setjmp and a try block outside the allow-list.
// RUN: %agree %s --modes js --plain --wasm-flags=-sEXCEPTION_CATCHING_ALLOWED=listed,main --link-flags=-sDEFAULT_TO_CXX | FileCheck %s
// CHECK: caught 5
// CHECK-NEXT: back 6
// CHECK-NEXT: main caught 7

#include <setjmp.h>
#include <stdio.h>
static jmp_buf outer, inner;
extern "C" __attribute__((noinline, weak)) void unlisted(void (*action)()) {
  if (setjmp(inner))
    puts("wrong setjmp");
  try {
    action();
  } catch (double) {
    puts("wrong handler");
  }
  puts("the unwind was lost");
}
extern "C" __attribute__((noinline, weak)) void listed(void (*action)()) {
  try {
    unlisted(action);
  } catch (int value) {
    printf("caught %d\n", value);
  }
}
int main() {
  listed([] { throw 5; });
  if (int value = setjmp(outer))
    printf("back %d\n", value);
  else
    listed([] { longjmp(outer, 6); });
  try {
    listed([] { throw 7L; });
  } catch (long value) {
    printf("main caught %ld\n", value);
  }
}
