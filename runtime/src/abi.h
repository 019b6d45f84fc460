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

// The kinds of unwind that some caller may take. The other bits are 0, or point
// to a Handlers, or to the name of the unlowered function that hides any
// further callers. A function that has a Handlers also sets TAKES_LONGJMP, and
// the pointer counts only while that is set: the exports of the first release
// clear the two bits, and leave the rest.
extern volatile PER_THREAD uintptr_t ABI(takers);
enum { TAKES_EXCEPTION = 1, TAKES_LONGJMP = 2, TAKES_ANY = 3 };

// What a function that catches only some types keeps in its frame.
struct Handlers {
  // Tells this from a name.
  uintptr_t zero;
  uintptr_t outer_takers;
  // A count, and then that many `type_info`s.
  const uintptr_t *types;
};

static inline const char *target_of(uintptr_t takers) {
  return (const char *)(takers & ~(uintptr_t)TAKES_ANY);
}

// Null unless `takers` point to a Handlers that is in a frame above `inner`. A
// trap may have left them pointing to stack that has since been given back.
static inline const struct Handlers *handlers_in(uintptr_t takers,
                                                 const void *inner) {
  const char *target = target_of(takers);
  return target > (const char *)inner && !*target
             ? (const struct Handlers *)target
             : 0;
}

// The name of the innermost running function that was not lowered, or null.
const char *ABI(barrier)(void);

// Where the next exception is thrown, as far as the compiler knows it.
struct ThrowSite {
  const char *type, *place;
};
extern volatile PER_THREAD uintptr_t ABI(throw_site);

// An exception on its way to a handler, as far as C programs must know it.
struct Flight {
  void (*terminate)(struct Flight *);
  // The type id of the clause that it last met.
  int selector;
  // Whether one of the Handlers that `takers` lead to has its type.
  int (*has_handler)(struct Flight *, uintptr_t takers);
};

// Its callers' frames are at this address and above.
extern volatile PER_THREAD uintptr_t __stack_pointer;
// The linker defines these, for the main thread's stack.
extern char __stack_low[], __stack_high[];

// The stack pointer on entry to the innermost export, which is a multiple of
// 16, plus some of these. 0 outside any export. entry.c explains their use.
extern volatile PER_THREAD uintptr_t ABI(entry);
enum {
  // So far, the export has reached the host only through imports with a fence.
  IS_CLOSED = 1,
  // It has no frame of its own, so the stack pointer may move under it.
  MAY_RECOVER = 2,
  HAD_NO_EXCEPTION = 4,
  HAS_TRAPPED = 8,
  ENTRY_FLAGS = 15,
};

// To be called before the runtime runs code that may reach the host.
static inline void open_export(void) { ABI(entry) &= ~(uintptr_t)IS_CLOSED; }

// The C++ runtime's state for one thread, as the Itanium ABI lays it out.
struct ExceptionGlobals {
  struct Throw *innermost_caught;
  unsigned in_flight;
};

// Starts an unwind. To a lowered caller it does not return.
void ABI(unwind)(uintptr_t unwinding);

// Ends an unwind that is an exception, and returns it. Null for a longjmp.
struct Flight *ABI(catch_any)(void);

// Writes one line to standard error from its parts, up to a null pointer.
void ABI(report)(const char *const *parts);
// Traps, and lets the next call of an export know that it did.
__attribute__((noreturn)) void ABI(abort)(void);

#ifdef __cplusplus
}
#endif
