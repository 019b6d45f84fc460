// Thread-locals are destroyed before any static object, whenever it was made.
// RUN: %native --driver-mode=g++ %s -o %t && %t | FileCheck %s
// RUN: %portable --driver-mode=g++ -O2 %s -o %t.wasm
// RUN: %wasi %t.wasm | FileCheck %s && %wasi %t.wasm exit | FileCheck %s
// CHECK: ~second ~first ~made-meanwhile atexit ~late ~early
#include <cstdio>
#include <cstdlib>

struct Noisy {
  const char *name;
  void (*then)() = [] {};
  ~Noisy() { printf("~%s ", name), then(); }
};

static Noisy early{"early"};

int main(int count, char **) {
  thread_local Noisy first{"first",
                           [] { thread_local Noisy last{"made-meanwhile"}; }};
  static Noisy late{"late"};
  thread_local Noisy second{"second"};
  atexit([] { printf("atexit "); });
  if (count > 1)
    exit(0);
}
