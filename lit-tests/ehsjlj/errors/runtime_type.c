// A runtime symbol is declared with another type.
// RUN: rm -f %t.o
// RUN: not %clang -g -mllvm -enable-emscripten-sjlj -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not test -e %t.o

int setjmp(void *) __attribute__((returns_twice));
extern double __THREW__;
void work(double);

void protect(void *env) {
  if (!setjmp(env))
    // CHECK: runtime_type.c:[[@LINE+1]]:{{.*}} error: {{.*}}`__THREW__` is declared as `double`, but the runtime's is `i32`; correct the declaration
    work(__THREW__);
}
