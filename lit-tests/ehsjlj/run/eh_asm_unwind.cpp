// Inline assembly with the "unwind" clobber inside a try block becomes an
// invoke with no function address.
// RUN: %agree %s | FileCheck %s
// CHECK: ran

#include <stdio.h>
int main() {
  try {
    __asm__ volatile("" ::: "unwind");
    puts("ran");
  } catch (...) {
    puts("caught");
  }
  return 0;
}
