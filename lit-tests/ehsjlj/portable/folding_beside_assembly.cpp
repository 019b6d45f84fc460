// The linker removes every check of these functions, in a file that it cannot
// take for wholly lowered. They must get no guard, and must stay valid.
// RUN: %portable --driver-mode=g++ -O2 -DQUIET -c %s -o %t.o
// RUN: %portable --driver-mode=g++ -O2 %s %t.o -o %t.wasm
// RUN: %wasi %t.wasm | FileCheck %s
// CHECK: caught 7

void quiet();

#ifdef QUIET
volatile int calls;
void quiet() { calls = calls + 1; }
#else
#include <cstdio>

asm(".globl in_assembly\n"
    "in_assembly:\n"
    ".functype in_assembly () -> ()\n"
    "end_function");

[[gnu::noinline]] static int catches(bool throws) {
  try {
    quiet();
    if (throws)
      throw 7;
  } catch (int number) {
    return number;
  }
  return 0;
}

[[gnu::noinline]] static void discards() {
  quiet();
  asm volatile("block\n i32.const 1\n br 0\n end_block");
}

int main(int count, char **) {
  discards();
  std::printf("caught %d\n", catches(count));
}
#endif
