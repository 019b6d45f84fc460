// Fibers need no libc, unless an import may suspend.
// DEFINE: %{build} = %fibers --target=wasm32-unknown-unknown -O2 -nostdlib -Wl,--no-entry %s -o %t.wasm
// RUN: %{build} && %wasmi run --invoke run %t.wasm | FileCheck %s
// CHECK: 42
// RUN: not %{build} -DWAITS 2>&1 | FileCheck %s --check-prefix=WAITS
// WAITS: the import `env.wait` may suspend, so each call needs a stack; define `malloc` and `free`
#include <wasmlower/fiber.h>

__attribute__((import_name("wait"))) WASMLOWER_SUSPENDPOINT void wait(void);

static wasmlower_fiber *home;
static char stack[4096];
static int answer;

static wasmlower_fiber *work(void *value) {
#ifdef WAITS
  wait();
#endif
  answer = 2 * (int)value;
  return home;
}

__attribute__((export_name("run"))) int run(void) {
  home = wasmlower_fiber_current();
  wasmlower_fiber_switch(wasmlower_fiber_create(stack, sizeof stack, work),
                         (void *)21);
  return answer;
}
