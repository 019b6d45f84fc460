// A coroutine may run on a fiber with a small stack, and a signal may arrive
// during a switch.
// RUN: %traced -O2 -Werror %s %S/Inputs/probe.cpp -Wno-unused-result -Wl,-z,now -o %t
// RUN: env STEP=1 %t 65536 | grep -c 'PROBE.*+' | grep -x 1
// RUN: %tree/bin/wasmlower-profile -o %t.folded %t 4096 && grep 'outer();inner()' %t.folded

#include "probe.h"
#include "task.h"
#include <cstdlib>
#include <sys/mman.h>
#include <ucontext.h>

ucontext_t scheduler, fiber;
bool is_profiled;

Task inner() {
  if (!is_profiled)
    probe();
  for (volatile int i = 0; i < 100'000'000 * is_profiled;)
    i = i + 1;
  swapcontext(&fiber, &scheduler);
  step(false);
  co_return;
}

Task outer() { co_await inner(); }

int main(int, char **words) {
  size_t size = atol(words[1]);
  is_profiled = size == 4096;
  step(false);
  char *guard = (char *)mmap(nullptr, 65536 + size, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(guard + 65536, size, PROT_READ | PROT_WRITE);
  getcontext(&fiber);
  fiber.uc_stack.ss_sp = guard + 65536, fiber.uc_stack.ss_size = size,
  fiber.uc_link = &scheduler;
  makecontext(&fiber, [] { outer().handle.resume(); }, 0);
  swapcontext(&scheduler, &fiber);
  swapcontext(&scheduler, &fiber);
}
