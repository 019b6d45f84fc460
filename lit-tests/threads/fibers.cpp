// Each thread may run fibers, and a fiber may go on in another thread.
// RUN: %lowered --driver-mode=g++ -std=c++20 %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// RUN: %lowered --driver-mode=g++ -std=c++20 -O2 -g %s -o %t.wasm && %wasi --node %t.wasm > %t.out
// RUN: FileCheck %s < %t.out && llvm-dwarfdump --verify --quiet %t.wasm
// CHECK: sums: 45 145 245
// CHECK-NEXT: at a thread's end: 3
// CHECK-NEXT: moved: caught 5, in another thread
// CHECK-NEXT: a thread's stack: 1, scanned: 1, from another thread: 0
// CHECK-NEXT: on a stack in main's frame: 1
//
// The addresses of a fiber's callers are those of the final module.
// RUN: sed -n 's/^caller //p' %t.out | sh %S/../rewriter/Inputs/symbolize.sh %major %t.wasm | FileCheck %s --check-prefix=CALLER
//
// RUN: not %lowered --driver-mode=g++ -std=c++20 %s -o %t.wasm -Wl,--wasmlower-suspends=wasi_snapshot_preview1.fd_write 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WAITS
// WAITS: error: {{.*}}`wasi_snapshot_preview1.fd_write` may suspend, which cannot be combined with threads
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>
#include <wasmlower/fiber.h>

enum { STACK_SIZE = 1 << 14 };
static thread_local wasmlower_fiber *home;

static wasmlower_fiber *make(wasmlower_fiber_function *function) {
  return wasmlower_fiber_create(malloc(STACK_SIZE), STACK_SIZE, function);
}

static int resume(wasmlower_fiber *fiber, int value = 0) {
  home = wasmlower_fiber_current();
  return (int)wasmlower_fiber_switch(fiber, (void *)value);
}

[[gnu::noinline]] static void yield(int value) {
  wasmlower_fiber_switch(home, (void *)value);
}

static wasmlower_fiber *count(void *first) {
  static std::barrier together(3);
  for (int number = (int)first;; number++)
    together.arrive_and_wait(), yield(number);
}

static int ended;
struct AtEnd {
  ~AtEnd() {
    ended += resume(make([](void *) { return yield(1), home; }));
  }
};

static wasmlower_fiber *move(void *) {
  const std::thread::id first = std::this_thread::get_id();
  try {
    throw 5;
  } catch (...) {
    // CALLER: fibers.cpp:[[#@LINE+1]]:
    yield(0);
    try {
      throw;
    } catch (int thrown) {
      printf("moved: caught %d, in %s thread\n", thrown,
             first == std::this_thread::get_id() ? "the same" : "another");
    }
  }
  return yield(0), nullptr;
}

int main() {
  int sums[3] = {};
  std::vector<std::jthread> threads;
  for (int id = 0; id < 3; id++)
    threads.emplace_back([&, id] {
      static thread_local AtEnd at_end;
      wasmlower_fiber *const counter = make(count);
      for (int round = 0; round < 10; round++)
        sums[id] += resume(counter, 10 * id);
    });
  threads.clear();
  printf("sums: %d %d %d\nat a thread's end: %d\n", sums[0], sums[1], sums[2],
         ended);

  wasmlower_fiber *const mover = make(move);
  resume(mover);
  size_t callers[] = {wasmlower_fiber_caller(mover, 0),
                      wasmlower_fiber_caller(mover, 1)};
  std::jthread(resume, mover, 0).join();

  std::jthread([main = wasmlower_fiber_current()] {
    struct Search {
      void *wanted;
      bool is_found;
    } search = {&search};
    void *low, *high;
    wasmlower_stack_bounds(&low, &high);
    wasmlower_fiber_scan(
        nullptr,
        [](void *begin, void *end, void *data) {
          ((Search *)data)->is_found |= begin <= data && data < end;
        },
        &search);
    printf("a thread's stack: %d, scanned: %d, from another thread: %d\n",
           low < &search && &search < high, search.is_found,
           wasmlower_fiber_can_scan(main));
  }).join();

  static char *lent;
  alignas(16) char stack[1 << 14];
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes),
      pthread_attr_setstack(&attributes, lent = stack, sizeof stack);
  pthread_create(
      &thread, &attributes,
      [](void *) {
        void *low, *high;
        wasmlower_stack_bounds(&low, &high);
        resume(make([](void *) { return home; }));
        return (void *)printf("on a stack in main's frame: %d\n", low == lent);
      },
      nullptr);
  pthread_join(thread, nullptr);
  printf("caller %zu\ncaller %zu\n", callers[0], callers[1]);
}
