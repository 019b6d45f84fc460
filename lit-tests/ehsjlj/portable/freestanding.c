// With no libc, the module imports only what the program does, and needs no
// Wasm feature. An unwind does not cross the host.
// DEFINE: %{build} = clang --target=wasm32-unknown-unknown --config=%portable-config \
// DEFINE:   -mcpu=mvp -nostdlib -Wl,--no-entry,--export=wasmlower_reset,--export=linkers_stray %s -o %t.wasm
// DEFINE: %{run} = wasm-validate --disable-mutable-globals --disable-saturating-float-to-int \
// DEFINE:   --disable-sign-extension --disable-simd --disable-multi-value --disable-bulk-memory \
// DEFINE:   --disable-reference-types %t.wasm && %node %S/Inputs/host.mjs %t.wasm | FileCheck %s
// RUN: %{build} && %{run}
// RUN: %{build} -O2 && %{run}
//
// CHECK: imports: reenter write
// CHECK-NEXT: jumps: 42
// CHECK-NEXT: stray: wasmlower: longjmp found no running function that set its jmp_buf
// CHECK-NEXT: trapped
// CHECK-NEXT: across_host: wasmlower: a longjmp cannot pass through `reenter`, which was not lowered
// CHECK-NEXT: trapped
// CHECK-NEXT: traps: trapped
// CHECK-NEXT: stray: wasmlower: longjmp found no running function
// CHECK-NEXT: trapped
// CHECK-NEXT: traps: trapped
// CHECK-NEXT: wasmlower_reset: undefined
// CHECK-NEXT: linkers_stray: wasmlower: longjmp found no running function
// CHECK-NEXT: trapped
// CHECK-NEXT: jumps: 42
#include <setjmp.h>
#include <stddef.h>

#define IMPORT(name) __attribute__((import_name(#name))) name
#define EXPORT(name) __attribute__((export_name(#name))) name

// Calls `stray`.
void IMPORT(reenter)(void);
void IMPORT(write)(const char *text, size_t size);

void wasmlower_write_error(const char *text, size_t size) { write(text, size); }

static jmp_buf escape;

__attribute__((noinline)) void EXPORT(stray)(void) { longjmp(escape, 42); }

int EXPORT(jumps)(void) {
  const int value = setjmp(escape);
  if (!value)
    stray();
  return value;
}

int EXPORT(across_host)(void) {
  if (!setjmp(escape))
    reenter();
  return 1;
}

static void trap(void) { __builtin_trap(); }
static void (*volatile fail)(void) = trap;

// Leaves the runtime thinking that a setjmp is still waiting.
void EXPORT(traps)(void) {
  if (!setjmp(escape))
    fail();
}

void linkers_stray(void) { stray(); }
