// A fiber passes the declaration of a thread_local on one thread, and uses it
// on another. It gets that thread's object only once that has been constructed.
// RUN: %migrate %s --bare

#include "rt.h"

struct Owner {
  int index = 100 + rt_thread_index();
};

static int index_of(Owner &owner) {
  return static_cast<Owner *>(rt_opaque(&owner))->index;
}

static int used_after_suspend(int expected) {
  thread_local Owner owner;
  int bad = index_of(owner) != 100 + rt_thread_index();
  fiber_yield();
  return bad + (index_of(owner) != expected);
}

static int used_by_lambda() {
  thread_local Owner owner;
  const auto read = [] { return index_of(owner); };
  int bad = read() != 100;
  fiber_yield();
  bad += read() != 100;
  fiber_yield();
  return bad;
}

// Its constructor starts on thread 0, and ends on thread 1.
static int constructed_across_suspend() {
  struct Slow {
    int index = rt_thread_index(), is_done = fiber_yield_index() >= 0;
  };
  thread_local Slow slow;
  const Slow *seen = static_cast<Slow *>(rt_opaque(&slow));
  const int bad = !seen->is_done || seen->index != 0;
  fiber_yield();
  return bad;
}

// Another thread has its object already, but that is not the one to use.
static int named_while_constructed() {
  struct Self {
    void *address;
    Self(void *(*find)()) : address(find()) {}
  };
  thread_local Self self([] { return rt_opaque(&self); });
  return self.address != &self;
}

void case_thread_init(int) {}
int case_body() {
  int bad = used_by_lambda() + constructed_across_suspend();
  for (int thread = 0; thread < 2; thread++, fiber_yield())
    bad += named_while_constructed();
  bad += used_after_suspend(100);
  // From thread 1 to thread 0, and back, each of which has its object by then.
  bad += used_after_suspend(100);
  return bad + used_after_suspend(101);
}
