#include <wasmlower/fiber.h>
struct Waiter {
  WASMLOWER_SUSPENDPOINT virtual void wait();
};
Waiter &waiter();
