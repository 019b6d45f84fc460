#include "waiter.h"
#include "rt.h"
void Waiter::wait() { fiber_yield(); }
Waiter &waiter() {
  static Waiter only;
  return only;
}
