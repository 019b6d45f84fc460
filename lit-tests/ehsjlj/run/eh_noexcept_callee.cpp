// The guard of a `noexcept` caller moves into its callee, and the program still
// terminates with the exception at hand, past a handler that must not see it.
// RUN: %agree %s --modes js-eh,portable-eh --plain --run cleanup --run bare | FileCheck %s --implicit-check-not=wrong
// RUN: %emcc -O2 -fexceptions -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
// IR-DAG: define {{.*}}with_cleanup{{.*}}.noexcept(
// IR-DAG: define {{.*}}without_cleanup{{.*}}.noexcept(
// IR-DAG: define {{.*}}also_called_plainlyi(
#include <cstdio>
#include <cstdlib>
#include <exception>

#define OPAQUE __attribute__((noinline))

static volatile int cleaned;

struct Cleanup {
  ~Cleanup() { cleaned = 1; }
};

OPAQUE void fail(int code) {
  if (code)
    throw code;
}

OPAQUE inline void with_cleanup(int code) {
  Cleanup cleanup;
  if (code)
    fail(code);
}

OPAQUE static void without_cleanup(int code) {
  if (code)
    throw code;
}

OPAQUE inline void also_called_plainly(int code) {
  if (code)
    fail(code);
}

OPAQUE void promise(int first, int second) noexcept {
  also_called_plainly(cleaned);
  with_cleanup(first);
  without_cleanup(second);
}

static void report() {
  try {
    throw;
  } catch (int code) {
    printf("terminated by %d\n", code);
  }
  fflush(stdout);
  _Exit(0);
}

// CHECK: caught 2
// CHECK: terminated by 1
// CHECK: caught 2
// CHECK: terminated by 3
int main(int count, char **arguments) {
  std::set_terminate(report);
  void (*volatile call)(int, int) = promise;
  try {
    also_called_plainly(count);
  } catch (int code) {
    printf("caught %d\n", code);
  }
  try {
    arguments[1][0] == 'c' ? call(1, 0) : call(0, 3);
  } catch (...) {
    puts("wrong");
  }
}
