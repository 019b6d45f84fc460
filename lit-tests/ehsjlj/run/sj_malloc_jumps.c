// The program's own malloc reports exhaustion with longjmp.
// RUN: %agree %s --flags=-fno-builtin | FileCheck %s
// CHECK: out of memory

#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>
static jmp_buf oom;
static _Alignas(16) char pool[200000];
static size_t used;
__attribute__((noinline)) void *malloc(size_t n) {
  n = (n + 15) & ~(size_t)15;
  if (n > sizeof pool - used)
    longjmp(oom, 1);
  used += n;
  return pool + used - n;
}
void free(void *p) { (void)p; }
void *volatile sink;
int main(void) {
  if (setjmp(oom)) {
    puts("out of memory");
    return 0;
  }
  sink = malloc(1 << 20);
  puts("allocated");
  return 1;
}
