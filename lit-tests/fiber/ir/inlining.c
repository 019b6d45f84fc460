// Splitting keeps what depends on inlining: a fortified call, and a function
// with no body elsewhere.
// RUN: %native -O2 -S -emit-llvm -mllvm -wasmlower-fiber-strategy=split %s -o - | FileCheck %s --implicit-check-not=@get

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT void yield(void);
void use(char *);
__thread int count;

extern inline __attribute__((gnu_inline)) int get(void) { return count; }
static inline __attribute__((always_inline)) void copy(char *to,
                                                       const char *from) {
  __builtin___strcpy_chk(to, from, __builtin_object_size(to, 0));
}

// CHECK: @__strcpy_chk({{.*}}, i64 {{(noundef )?}}8)
int task(const char *text) {
  char buffer[8];
  yield();
  count++;
  copy(buffer, text);
  use(buffer);
  return get();
}
