// Without -g, clang still names the function's line.
// RUN: not %clang -mtail-call -mllvm -enable-emscripten-sjlj -c %s -o %t.o 2>&1 | FileCheck %s

int setjmp(void *);

// CHECK: must_tail_setjmp.c:[[@LINE+1]]:{{.*}} error: {{.*}}a `musttail` call of setjmp leaves no frame to come back to; make it a plain call
int save(void *env) { __attribute__((musttail)) return setjmp(env); }
