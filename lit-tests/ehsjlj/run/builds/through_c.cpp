// emcc marks C functions `nounwind`, even with -fwasm-exceptions, and the
// linker's optimiser would delete the handlers around them.
// RUN: %agree %s %S/Inputs/relay.c --modes wasm-eh --levels 2 --at-link | FileCheck %s
// RUN: %agree %s --no-eh %S/Inputs/relay.c --modes js-eh --levels 2 --at-link | FileCheck %s
// CHECK: caught 7
#include <stdio.h>

extern "C" void relay(void (*)());

int main() {
  try {
    relay([] { throw 7; });
  } catch (int thrown) {
    printf("caught %d\n", thrown);
  }
}
