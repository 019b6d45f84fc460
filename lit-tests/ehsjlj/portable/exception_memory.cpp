// An exception that cannot be allocated stops the program with a message.
// DEFINE: %{build} = %portable --driver-mode=g++ -O2 %s -o %t.wasm
// DEFINE: %{check} = not %wasi %t.wasm 2>&1 | FileCheck %s --implicit-check-not='ran on' --check-prefix
// RUN: %{build} -Wl,--max-memory=1048576 && %{check}=FULL
// FULL: wasmlower: no memory for an exception
// RUN: %{build} -Wl,--wrap=malloc && %{check}=JUMPS
// JUMPS: wasmlower: a longjmp cannot pass through `throw`
#include <csetjmp>
#include <cstdio>

static jmp_buf escape;

extern "C" void *__wrap_malloc(size_t) { longjmp(escape, 1); }

struct Huge {
  char bytes[1 << 21];
};

int main() {
  try {
    if (!setjmp(escape))
      throw Huge();
  } catch (...) {
  }
  puts("ran on");
}
