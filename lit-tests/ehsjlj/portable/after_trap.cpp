// A call after a trap has neither the stack nor the exceptions of the call that
// trapped, and a call from within an import leaves its caller's alone.
// DEFINE: %{build} = %portable --driver-mode=g++ -mexec-model=reactor %s -o %t.wasm \
// DEFINE:   -Wl,--allow-undefined,--export=wasmlower_recover,--export=__stack_pointer,--export=sum,--export-table
// DEFINE: %{run} = %node %S/Inputs/after_trap.mjs %t.wasm | FileCheck %s
// RUN: %{build} && %{run}
// RUN: %{build} -O2 && %{run}
//
// CHECK: traps: trapped, then clean
// CHECK-NEXT: aborts: trapped, then clean
// CHECK-NEXT: leaves_uncaught: trapped, then clean
// CHECK-NEXT: divides: trapped, then clean
// CHECK-NEXT: traps_below_import: trapped, then stale
// CHECK-NEXT: recovered: clean
// CHECK-NEXT: calls_known_import: intact, then clean
// CHECK-NEXT: calls_unknown_import: intact, then clean
// CHECK-NEXT: survives_inner_trap: intact, then clean
// CHECK-NEXT: survives_trap_in_callback: intact, then clean
// CHECK-NEXT: prints: intact, then clean
// CHECK-NEXT: destroys: intact, then clean
// CHECK-NEXT: with the stack restored: trapped trapped
// CHECK-NEXT: memory grew by 0
#include <cstdio>
#include <cstdlib>
#include <exception>

#define EXPORT(name) extern "C" [[clang::export_name(#name)]] int name()

// Each calls the export that has this number, and the last ignores a trap in
// it.
enum Callee { SCRIBBLES, DIVIDES, TRAPS };
[[clang::import_name("known")]] void known(Callee);
extern "C" void unknown(Callee);
[[clang::import_name("forgiving")]] void forgiving(Callee);

static void (*volatile unseen)() = [] {};
static volatile int zero;

// Runs `action` in a handler, and tells whether that left its state alone.
template <class Action> [[gnu::noinline]] static int in_handler(Action action) {
  volatile char buffer[1024];
  try {
    throw 1;
  } catch (int) {
    for (auto &byte : buffer)
      byte = 1;
    action();
    for (auto &byte : buffer)
      if (byte != 1)
        return false;
    return std::current_exception() != nullptr;
  }
}

EXPORT(traps) {
  return in_handler([] { unseen(), __builtin_trap(); });
}
EXPORT(aborts) {
  return in_handler([] { unseen(), std::abort(); });
}
EXPORT(leaves_uncaught) {
  return in_handler([] { unseen(), throw 'c'; });
}
EXPORT(divides) {
  return in_handler([] { zero = 100 / zero; });
}
EXPORT(traps_below_import) {
  return in_handler([] { known(DIVIDES); });
}

EXPORT(calls_known_import) {
  return in_handler([] { known(SCRIBBLES); });
}
EXPORT(calls_unknown_import) {
  return in_handler([] { unknown(SCRIBBLES); });
}

EXPORT(traps_at_once) {
  volatile char buffer[64] = {};
  unseen();
  __builtin_trap();
}

EXPORT(survives_inner_trap) {
  return in_handler([] { forgiving(TRAPS), known(SCRIBBLES); });
}

// The host calls the callback, ignores its trap, and calls `scribbles`.
[[clang::import_name("call_back")]] void call_back(void (*)());

EXPORT(survives_trap_in_callback) {
  return in_handler([] { call_back(std::abort); });
}

// The host's fd_write calls `scribbles`.
EXPORT(prints) {
  return in_handler([] { std::puts(""); });
}

struct Reentering {
  ~Reentering();
};

EXPORT(destroys) {
  return in_handler([] {
    try {
      throw Reentering();
    } catch (Reentering &) {
    }
  });
}

Reentering::~Reentering() { unknown(SCRIBBLES); }

// Traps with a list of handlers on the stack, and in no way that is noticed.
EXPORT(divides_or_throws) {
  try {
    unseen();
    static bool has_trapped;
    if (has_trapped)
      throw 'c';
    has_trapped = true;
    unseen();
    return 100 / zero;
  } catch (int) {
    return 0;
  }
}

// The linker is asked for this export too.
EXPORT(sum) { return zero + 1; }

EXPORT(scribbles) {
  volatile char buffer[4096];
  for (auto &byte : buffer)
    byte = 2;
  return 0;
}

// The stack's position, and in the lowest bit whether a handler is running.
EXPORT(state) {
  return reinterpret_cast<long>(__builtin_frame_address(0)) |
         (std::current_exception() != nullptr);
}
