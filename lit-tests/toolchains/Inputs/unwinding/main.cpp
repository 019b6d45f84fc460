#include <cstdio>
#include <stdexcept>

extern "C" {
#include "protect.h"
}

extern int cleanups;
int parse(const char *text);

int main() {
  std::printf("%d\n", parse("20") + parse("22"));
  if (protect([] { stop(); }))
    std::puts("stopped by longjmp");
  try {
    parse("many");
  } catch (const std::invalid_argument &error) {
    std::printf("caught: %.4s\n", error.what());
  }
  std::printf("work was cleaned up %d times\n", cleanups);
}
