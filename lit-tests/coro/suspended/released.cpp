// The tables that the first release wrote are still read, and for no more than
// they can tell.
// RUN: %support
// RUN: %build %s %S/Inputs/released.o -o %t && %debug %s %t --check-prefixes=CHECK,SURE,BARE
// RUN: %build %s %S/Inputs/released.o %jemalloc -o %t
// RUN: %debug %s %t --check-prefixes=CHECK,UNSURE,BARE
// RUN: %build %s %S/Inputs/released_keep.o %S/../run/Inputs/pool.cpp -o %t
// RUN: %debug %s %t --check-prefixes=CHECK,SURE

#include "tasks.h"

std::coroutine_handle<> start(int id, void *volatile &frame);
void *volatile alive, *volatile destroyed;

int main() {
  start(7, alive);
  start(8, destroyed).destroy();
  probe();
}

// COMMAND: coro-locals alive
// CHECK:  {{^}}id = 7
// BARE:   {{^}}dead = <optimized out> (or not yet initialized)
// COMMAND: coro-list
// SURE:   {{^}}1 suspended coroutine in all
// UNSURE: {{^}}0 suspended coroutines in all
// UNSURE: note: that leaves out 2 unconfirmed frames
