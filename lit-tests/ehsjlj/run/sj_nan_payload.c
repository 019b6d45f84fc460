// Signalling NaN bits must survive a call made from a function that calls
// setjmp.
// RUN: %agree %s | FileCheck %s
// CHECK: 7fa00001 7ff4000000001234

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
static jmp_buf env;
__attribute__((noinline, weak)) uint32_t bits(float f) {
  uint32_t u;
  memcpy(&u, &f, 4);
  return u;
}
__attribute__((noinline, weak)) double box(uint64_t u) {
  double d;
  memcpy(&d, &u, 8);
  return d;
}
volatile uint32_t pattern = 0x7fa00001;
int main(void) {
  if (setjmp(env))
    return 1;
  uint32_t u = pattern;
  float f;
  memcpy(&f, &u, 4);
  double d = box(0x7ff4000000001234ull);
  uint64_t w;
  memcpy(&w, &d, 8);
  printf("%x %llx\n", bits(f), (unsigned long long)w);
  return 0;
}
