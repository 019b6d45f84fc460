// __cxa_get_globals() is declared const, yet must change across a suspend.
// RUN: %migrate %s

#include "rt.h"
#include <cxxabi.h>
void case_thread_init(int) {}
int case_body() {
  void *before = rt_opaque(abi::__cxa_get_globals());
  fiber_yield();
  return before == rt_opaque(abi::__cxa_get_globals());
}
