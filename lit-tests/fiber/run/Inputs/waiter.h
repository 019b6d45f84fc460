#ifndef WAITER_H
#define WAITER_H
#include <wasmlower/fiber.h>
struct Waiter {
  WASMLOWER_SUSPENDPOINT virtual void wait();
};
Waiter &waiter();
#endif
