// A file with a try block also calls getTempRet0, a name the lowering needs.
// RUN: %agree %s --modes js-eh,wasm-eh | FileCheck %s
// CHECK: 12

#include <stdio.h>
#ifdef __wasm__
extern "C" int getTempRet0() noexcept;
extern "C" void setTempRet0(int) noexcept;
#else
static int slot;
static int getTempRet0() { return slot; }
static void setTempRet0(int v) { slot = v; }
#endif
__attribute__((noinline, weak)) void thrower(int v) { throw v; }
int main() {
  setTempRet0(12);
  int v = getTempRet0();
  try {
    thrower(v);
  } catch (int w) {
    printf("%d\n", w);
  }
  return 0;
}
