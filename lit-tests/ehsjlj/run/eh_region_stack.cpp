// Objects whose lifetimes do not overlap still share stack when their function
// is outlined. Were they apart, this would overflow Emscripten's 64 KB.
// RUN: %agree %s --modes js-eh --levels 2 --link-flags=-sSTACK_OVERFLOW_CHECK=2 | FileCheck %s
// RUN: %emcc -O2 -fexceptions -Rpass=wasm-lower %s -o %t.o 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK: one wrapper guards {{[0-9][0-9]}} call
#include <cstdio>
#include <cstring>

static int sum;

struct Buffer {
  char bytes[200];
  __attribute__((noinline)) explicit Buffer(int fill) noexcept {
    memset(bytes, fill, sizeof bytes);
  }
  __attribute__((noinline)) ~Buffer() { sum += bytes[0] + bytes[199]; }
};

__attribute__((noinline)) void use(const Buffer &buffer) {
  if (buffer.bytes[5] == 99)
    throw 0;
}

#define FOUR(n)                                                                \
  use(Buffer(n));                                                              \
  use(Buffer(n + 1));                                                          \
  use(Buffer(n + 2));                                                          \
  use(Buffer(n + 3))

__attribute__((noinline)) void fill(char *bytes) noexcept {
  memset(bytes, 1, 500);
  sum += *(volatile char *)bytes;
}

// These begin and end within one block.
__attribute__((always_inline)) inline void scratch() {
  char bytes[500];
  fill(bytes);
}

__attribute__((noinline)) void descend(int depth) {
  const Buffer kept(depth);
  scratch(), scratch(), scratch(), scratch();
  FOUR(1);
  FOUR(5);
  FOUR(9);
  use(kept);
  descend(depth + 1);
}

int main() {
  try {
    descend(40);
  } catch (int) {
    // CHECK: sum 17940
    printf("sum %d\n", sum);
  }
}
