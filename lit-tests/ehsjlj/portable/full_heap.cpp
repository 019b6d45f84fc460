// bad_alloc needs no heap, and a million throws leave memory flat.
// RUN: %portable --driver-mode=g++ -O2 -Wl,--max-memory=4194304 %s -o %t.wasm
// RUN: %wasi %t.wasm | FileCheck %s
#include <cstdio>
#include <exception>
#include <new>
#include <stdexcept>

void *volatile sink;

[[gnu::noinline]] void fail(int kind) {
  try {
    throw std::runtime_error("a message that is kept on the heap");
  } catch (...) {
    if (kind == 1)
      throw;
    if (kind == 2)
      std::rethrow_exception(std::current_exception());
    std::throw_with_nested(std::logic_error("outer"));
  }
}

int throw_many(int count) {
  int caught = 0;
  for (int i = 0; i < count; i++) {
    try {
      fail(i % 3);
    } catch (const std::exception &) {
      caught++;
    }
  }
  return caught;
}

int main() {
  throw_many(3);
  const size_t pages = __builtin_wasm_memory_size(0);
  const int caught = throw_many(1000000);
  // CHECK: caught 1000000, and grew by 0
  printf("caught %d, and grew by %zu\n", caught,
         __builtin_wasm_memory_size(0) - pages);

  int failures = 0;
  while (failures < 100) {
    try {
      sink = operator new(1);
    } catch (const std::bad_alloc &) {
      failures++;
    }
  }
  // CHECK: 100 failures
  printf("%d failures\n", failures);
}
