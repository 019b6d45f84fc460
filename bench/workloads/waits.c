// Waits for the host, again and again, below as many calls as `depth` says.
#include <wasmlower/fiber.h>

__attribute__((import_module("env"),
               import_name("wait"))) WASMLOWER_SUSPENDPOINT unsigned
wait_for_host(unsigned);

__attribute__((noinline)) static unsigned descend(unsigned left,
                                                  unsigned waits) {
  if (left > 1)
    return descend(left - 1, waits) % (left + 1000);
  unsigned sum = 0;
  while (waits--)
    sum += wait_for_host(waits);
  return sum;
}

unsigned bench(int depth, int waits) { return descend(depth, waits); }

// For Asyncify.
__attribute__((export_name("buffer"))) void *buffer(void) {
  static _Alignas(16) char bytes[4096];
  return bytes;
}
