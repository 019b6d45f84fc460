// The runtime of rt.h on Boost.Context, with a guarded 64 KiB fiber stack.
#include "rt.h"
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <semaphore.h>
#include <thread>
namespace ctx = boost::context;
static ctx::fiber fiber, home;
static sem_t turn[2], ready;
static volatile int current, done, errors;
void fiber_yield() { home = std::move(home).resume(); }
int fiber_yield_index() {
  fiber_yield();
  return current;
}
int rt_thread_index() { return current; }
void *rt_opaque(const volatile void *p) { return const_cast<void *>(p); }
static void worker(int me) {
  case_thread_init(me);
  sem_post(&ready);
  for (;;) {
    sem_wait(&turn[me]);
    if (!done) {
      current = me;
      fiber = std::move(fiber).resume();
    }
    int finished = done;
    sem_post(&turn[!me]);
    if (finished)
      return;
  }
}
int main() {
  fiber =
      ctx::fiber(std::allocator_arg, ctx::protected_fixedsize_stack(64 * 1024),
                 [](ctx::fiber &&from) {
                   home = std::move(from);
                   errors = case_body();
                   done = 1;
                   return std::move(home);
                 });
  std::thread t[2];
  sem_init(&ready, 0, 0);
  for (int i = 0; i < 2; i++) {
    sem_init(&turn[i], 0, 0);
    t[i] = std::thread(worker, i);
    sem_wait(&ready);
  }
  sem_post(&turn[0]);
  for (auto &x : t)
    x.join();
  if (errors)
    std::printf("WRONG (%d)\n", errors);
  else
    std::puts("ok");
  return errors != 0;
}
