// The check lists what may go wrong, changes nothing, and can fail a build.
// RUN: clang -I%include -g -S -emit-llvm %s -o %t.ll
// RUN: opt -S %t.ll -o %t.before
// RUN: %opt -passes='fiber-suspend-split<check>' -S %t.ll -o %t.after 2>&1 | FileCheck %s --implicit-check-not=check_only.c:
// RUN: diff %t.before %t.after

// RUN: rm -f %t.o
// RUN: not %native -g -O2 -mllvm -wasmlower-fiber-check=error -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FAILS
// RUN: not test -e %t.o

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT void yield(void);
void opaque(void);
__thread int slot;
static int get(void) { return slot; }

int safe(void) {
  slot = 1;
  opaque();
  int value = slot;
  yield();
  return value;
}

int unsafe(void) {
  yield();
  // CHECK: check_only.c:[[@LINE+1]]:{{.*}} after a suspend, thread-local `slot` may still be the old thread's
  slot = 2;
  // CHECK: check_only.c:[[@LINE+1]]:{{.*}} `slot`
  return get();
}
// FAILS: error: {{.*}} 2 use(s) of a thread's state may go wrong on a fiber
