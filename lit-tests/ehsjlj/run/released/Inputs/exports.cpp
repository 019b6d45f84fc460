// The source of the stored exports-*.o, whose compiler wrapped each import and
// export itself. A change here does not reach them.
#include <cstdlib>
#include <exception>

#ifdef __WASMLOWER_FIBERS__
#include <ucontext.h>

static void switch_and_return() {
  static ucontext_t home, away;
  static char stack[4096];
  getcontext(&away);
  away.uc_stack = {stack, 0, sizeof stack}, away.uc_link = &home;
  makecontext(&away, [] {}, 0);
  swapcontext(&home, &away);
}
#else
static void switch_and_return() {}
#endif

[[clang::import_name("call_back")]] void call_back();

[[clang::export_name("fail")]] void fail(int how) {
  try {
    throw how;
  } catch (int) {
    how ? throw : std::abort();
  }
}

[[clang::export_name("run")]] int run() {
  try {
    switch_and_return();
    call_back();
  } catch (int) {
    return -1;
  }
  return std::current_exception() ? 0 : 42;
}
