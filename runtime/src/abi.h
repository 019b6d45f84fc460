// What lowered code and the runtime share. docs/portable-abi.md specifies it.
#pragma once

#include <stdint.h>

#define ABI(name) __wasmlower_portable_v1_##name

// Each thread has its own instance, and so its own Wasm globals. Unlike
// thread-local storage, they link with and without shared memory.
#define PER_THREAD __attribute__((address_space(1)))

#ifdef __cplusplus
extern "C" {
#endif

// These are volatile because the backend cannot narrow an access to a global,
// which the optimiser would ask of it.

// 0, the address of a Flight, or the frame that a longjmp is for plus
// LONGJMP_TAG.
extern volatile PER_THREAD uintptr_t ABI(unwinding);
enum { LONGJMP_TAG = 1 };

// The kinds of unwind that some caller may take, and in the other bits the name
// of the unlowered function that hides any further callers.
extern volatile PER_THREAD uintptr_t ABI(takers);
enum { TAKES_EXCEPTION = 1, TAKES_LONGJMP = 2, TAKES_ANY = 3 };

// An exception on its way to a handler, as far as C programs must know it.
struct Flight {
  void (*terminate)(struct Flight *);
  // The type id of the clause that it last met.
  int selector;
};

// Starts an unwind. To a lowered caller it does not return.
void ABI(unwind)(uintptr_t unwinding);

// Ends an unwind that is an exception, and returns it. Null for a longjmp.
struct Flight *ABI(catch_any)(void);

// Writes one line to standard error from its parts, up to a null pointer.
void ABI(report)(const char *const *parts);
__attribute__((noreturn)) void ABI(abort)(void);

#ifdef __cplusplus
}
#endif
