// A frame may lie on a stack, or beside one. So may a copy of its first two
// words, which is no coroutine.
// RUN: %support
// DEFINE: %{marked} = %build -O2 --config=%tree/share/wasmlower/coroutines.cfg %s -pthread -o %t
// RUN: %{marked} && %debug %s %t --implicit-check-not=destroyed
// RUN: %{marked} %jemalloc && %debug %s %t --implicit-check-not=destroyed

#include "tasks.h"
#include <cstring>
#include <thread>
#include <ucontext.h>

char *arena;
struct InArena {
  InArena() {}
  static void *operator new(std::size_t) { return arena; }
  static void operator delete(void *) {}
};
struct Plain {};

template <typename Links>
[[gnu::noinline]] Linked<Links> waits(int id, void *volatile &frame) {
  co_await Park{frame};
  out(id);
}

static Linked<Plain> elided(int id, void *volatile &frame) {
  co_await Park{frame};
  out(id);
}

void *volatile on_heap, *volatile on_stack, *volatile below_fiber;
void *volatile in_caller;

// The zeros after the copy pass for the index of a suspend.
[[gnu::noinline]] void with_copy(void (*next)()) {
  alignas(16) char spilled[256] = {};
  std::memcpy(spilled + 64, on_heap, 16);
  touch(spilled);
  next();
  touch(spilled);
}

struct {
  alignas(16) char arena[256];
  char stack[1 << 16];
} fiber;

int main() {
  waits<Plain>(in(1), on_heap).handle.resume();
  alignas(16) char local[256];
  arena = local;
  waits<InArena>(in(2), on_stack).handle.resume();
  arena = fiber.arena;
  waits<InArena>(in(3), below_fiber).handle.resume();

  auto kept = elided(in(4), in_caller).handle;
  kept.resume();
  std::thread(with_copy, [] {}).join();

  static ucontext_t own, other;
  getcontext(&other);
  other.uc_stack = {.ss_sp = fiber.stack, .ss_size = sizeof fiber.stack};
  other.uc_link = &own;
  makecontext(&other, [] { with_copy([] { probe(), touch(nullptr); }); }, 0);
  swapcontext(&own, &other);
  kept.destroy();
}

// COMMAND: coro-locals on_heap
// COMMAND: coro-locals on_stack
// COMMAND: coro-locals below_fiber
// COMMAND: coro-locals in_caller
// CHECK: {{^}}id = 1
// CHECK: {{^}}id = 2
// CHECK: {{^}}id = 3
// CHECK: {{^}}id = 4
// COMMAND: coro-list
// CHECK: {{^}}4 suspended coroutines in all
