// What cannot work stops the program, with the cause.
// DEFINE: %{stops} = not %wasi %t.wasm
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not='ran on' --check-prefix
// DEFINE: %{all} = \
// DEFINE:   %{stops} frames %{check}=STACK && \
// DEFINE:   %{stops} array %{check}=STACK && \
// DEFINE:   %{stops} saved %{check}=SAVED && \
// DEFINE:   %{stops} finished %{check}=FINISHED && \
// DEFINE:   %{stops} twice %{check}=TWICE && \
// DEFINE:   %{stops} uncaught %{check}=UNCAUGHT && \
// DEFINE:   %{stops} marked %{check}=MARKED && \
// DEFINE:   %{stops} copied %{check}=COPIED && \
// DEFINE:   %{stops} main %{check}=STACK && \
// DEFINE:   %{stops} tiny %{check}=TINY
// RUN: %fibers --driver-mode=g++ -w %s -o %t.wasm && %{all}
// RUN: %fibers --driver-mode=g++ -w -O2 -flto -s %s -o %t.wasm && %{all}
//
// STACK: wasmlower: a fiber has overflowed its stack
// SAVED: wasmlower: a fiber{{('s saved frames have| has)}} overflowed its stack
// FINISHED: wasmlower: cannot switch to a fiber that has finished
// TWICE: wasmlower: cannot switch to a context that has been resumed already
// UNCAUGHT: wasmlower: terminating due to an uncaught exception of type int
// MARKED: wasmlower: a switch cannot pass through `promises`, which is marked as never suspending
// COPIED: wasmlower: the bottom of a fiber's stack has been overwritten
// TINY: wasmlower: a fiber has no stack, or one that is too small
//
// RUN: %fibers --driver-mode=g++ -w -O1 -g %s -o %t.wasm -Wl,--wasmlower-remarks 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHY --implicit-check-not='`calls_promises` may'
// WHY: remark: `deep_without_frames` may suspend: {{.*}}`swapcontext`
#include <cstdio>
#include <cstring>
#include <string_view>
#include <ucontext.h>
#include <wasmlower/fiber.h>

static ucontext_t home, away;
static char stack[8192];
static std::string_view name;
static volatile int large = 10000, zero;

[[gnu::noinline]] static int deep_with_frames(int depth) {
  volatile char bytes[100] = {};
  return depth ? deep_with_frames(depth - 1) + bytes[1] : 0;
}

[[gnu::noinline]] static void large_array(int size) {
  volatile char bytes[size];
  bytes[zero] = 1;
}

[[gnu::noinline]] static void deep_without_frames(int depth) {
  depth ? deep_without_frames(depth - 1) : void(swapcontext(&away, &home));
  zero = depth - depth;
}

WASMLOWER_NEVER_SUSPENDS static void promises() { swapcontext(&away, &home); }

[[gnu::noinline]] static void calls_promises() { promises(), zero = 0; }

static void run() {
  if (name == "frames")
    zero = deep_with_frames(large);
  if (name == "array")
    large_array(large);
  if (name == "saved")
    deep_without_frames(large / 12);
  if (name == "uncaught")
    throw 1;
  if (name == "marked")
    calls_promises();
  if (name == "twice" || name == "copied")
    swapcontext(&away, &home);
}

int main(int, char **arguments) {
  name = arguments[1];
  if (name == "main")
    large_array(1000 * large);
  getcontext(&away);
  away.uc_stack = {stack, 0, name == "tiny" ? 100 : sizeof stack};
  away.uc_link = &home;
  makecontext(&away, run, 0);
  const ucontext_t first = away;
  try {
    swapcontext(&home, &away);
    if (name == "copied") {
      // As if another fiber had used the stack, and only its top had been kept.
      memset(stack, 0, sizeof stack / 2);
      swapcontext(&home, &away);
    }
    if (name == "finished" || name == "twice")
      swapcontext(&home, &first);
  } catch (...) {
  }
  puts("ran on");
}
