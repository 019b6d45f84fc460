// A thread_local with a constructor, first used on each thread from inside the
// fiber: both the guard and the object must be the current thread's.
// RUN: %migrate %s

#include "rt.h"
struct Owner {
  int index;
  Owner() : index(100 + rt_thread_index()) {}
  ~Owner() { rt_opaque(this); }
};
thread_local Owner owner;
void case_thread_init(int) {}
int case_body() {
  int bad = static_cast<Owner *>(rt_opaque(&owner))->index != 100;
  fiber_yield();
  return bad + (static_cast<Owner *>(rt_opaque(&owner))->index != 101);
}
