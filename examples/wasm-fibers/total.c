// Calls an import as if it answered at once, though the host has to wait.
#include <wasmlower/fiber.h>

__attribute__((import_module("shop"),
               import_name("price"))) WASMLOWER_SUSPENDPOINT int
price(int item);

__attribute__((export_name("total"))) int total(int items) {
  int sum = 0;
  for (int item = 1; item <= items; item++)
    sum += price(item);
  return sum;
}
