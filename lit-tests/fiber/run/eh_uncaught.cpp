// A destructor suspends during unwinding. The count of exceptions in flight
// follows the fiber only if the runtime swaps it, as the manual tells it to.
// RUN: %native --driver-mode=g++ -O2 -pthread -mllvm -wasmlower-fiber=all %s -o %t && not %t
// RUN: %native --driver-mode=g++ -O2 -pthread -mllvm -wasmlower-fiber=all -DSWAPS %s -o %t && %t

#include <cxxabi.h>
#include <exception>
#include <thread>
#include <ucontext.h>
#include <utility>

struct EhState {
  void *caught;
  unsigned uncaught;
};
static EhState fiber_state;
static ucontext_t fiber, scheduler;
static char stack[1 << 18];
static int in_flight = -1;

static void swap_state() {
#ifdef SWAPS
  std::swap(fiber_state,
            *reinterpret_cast<EhState *>(abi::__cxa_get_globals()));
#endif
}
static void resume() {
  swap_state();
  swapcontext(&scheduler, &fiber);
  swap_state();
}

struct Pause {
  ~Pause() {
    swapcontext(&fiber, &scheduler);
    in_flight = std::uncaught_exceptions();
  }
};

int main() {
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, sizeof stack};
  fiber.uc_link = &scheduler;
  makecontext(
      &fiber,
      [] {
        try {
          Pause pause;
          throw 1;
        } catch (int) {
        }
      },
      0);
  resume();
  std::thread(resume).join();
  return in_flight != 1;
}
