// The only suspend point that this file knows of is a virtual method defined
// elsewhere.
// RUN: %migrate %s %S/Inputs/waiter.cpp

#include "waiter.h"
extern "C" void *rt_opaque(const volatile void *);
static thread_local int slot;
extern "C" void case_thread_init(int index) { slot = index; }
extern "C" int case_body() {
  int bad = *static_cast<int *>(rt_opaque(&slot)) != 0;
  waiter().wait();
  return bad + (*static_cast<int *>(rt_opaque(&slot)) != 1);
}
