// Two config files may both name the plugin, and its passes still run once.
// RUN: clang --config=%tree/share/wasmlower/fibers.cfg --config=%tree/share/wasmlower/coroutines.cfg \
// RUN:   -mllvm -wasmlower-fiber-check=warn -c %s -o %t.o 2>&1 | FileCheck %s
#include <wasmlower/fiber.h>

WASMLOWER_SUSPENDPOINT void yield(void);
_Thread_local int count;

void step(void) {
  yield();
  // CHECK: loaded_twice.c:[[@LINE+2]]:{{.*}} warning: fiber-suspend-split
  // CHECK: 1 warning generated
  count = 1;
}
