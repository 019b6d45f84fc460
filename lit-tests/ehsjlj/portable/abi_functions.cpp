// The functions of the Itanium ABI that programs call by name.
// RUN: %agree %s --modes portable-eh | FileCheck %s
// RUN: %agree %s --modes portable-eh --levels 2 --at-link
//
// CHECK: inside 1, swapped out 0, back 1
// CHECK-NEXT: in flight 1
// CHECK-NEXT: built 2, destroyed 2
// CHECK-NEXT: thread's end
#include <cstddef>
#include <cstdio>
#include <exception>
#include <utility>

struct Globals {
  void *caught;
  unsigned uncaught;
};

using Special = void (*)(void *);
extern "C" {
extern char __dso_handle;
Globals *__cxa_get_globals();
Globals *__cxa_get_globals_fast();
int __cxa_thread_atexit(Special, void *, void *);
void *__cxa_vec_new(size_t, size_t, size_t, Special, Special);
}

static int built, destroyed;

static int is_handling() { return std::current_exception() != nullptr; }

struct Counts {
  ~Counts() {
    std::printf("in flight %u\n", __cxa_get_globals_fast()->uncaught);
  }
};

int main() {
  __cxa_thread_atexit([](void *) { std::puts("thread's end"); }, nullptr,
                      &__dso_handle);
  try {
    throw 1;
  } catch (int) {
    // As a fiber runtime does at a switch.
    const int inside = is_handling();
    const Globals own = std::exchange(*__cxa_get_globals(), {});
    const int swapped_out = is_handling();
    *__cxa_get_globals() = own;
    std::printf("inside %d, swapped out %d, back %d\n", inside, swapped_out,
                is_handling());
  }
  try {
    Counts counts;
    __cxa_vec_new(
        4, 8, 8, [](void *) { built == 2 ? throw 1 : built++; },
        [](void *) { destroyed++; });
  } catch (int) {
    std::printf("built %d, destroyed %d\n", built, destroyed);
  }
}
