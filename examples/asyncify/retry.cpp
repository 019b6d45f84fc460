// Sleeps in a handler and in a destructor, where Binaryen's Asyncify cannot.
#include <cstdio>
#include <emscripten.h>
#include <stdexcept>

struct Connection {
  ~Connection() {
    emscripten_sleep(1);
    std::puts("closed");
  }
};

static int fetch(int attempt) {
  Connection connection;
  if (attempt < 2)
    throw std::runtime_error("busy");
  return 42;
}

int main() {
  for (int attempt = 1;; attempt++) {
    try {
      std::printf("got %d\n", fetch(attempt));
      return 0;
    } catch (const std::exception &error) {
      emscripten_sleep(10);
      std::printf("attempt %d: %s\n", attempt, error.what());
    }
  }
}
