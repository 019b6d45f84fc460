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

// The runtime's C files are not lowered, but are written so that an unwind may
// pass through them. This tells wasmlower-ld to leave them alone.
#if !defined(__cplusplus) && !defined(FOR_EMSCRIPTEN)
__attribute__((weak, visibility("hidden"))) const char ABI(lowered) = 0;
#endif

// These globals are volatile because the optimiser would otherwise narrow an
// access to one, which the backend cannot compile.

// 0 if nothing is unwinding. Otherwise the address of a Flight, or for a
// longjmp the address of the target frame plus LONGJMP_TAG.
extern volatile PER_THREAD uintptr_t ABI(unwinding);
enum { LONGJMP_TAG = 1 };

// The active handlers, which are those of all the frames on the stack.
//
// CATCHES_ALL says that some frame may catch an exception of any type, and
// HAS_SETJMP_OR_LIST that some frame has a setjmp or a handler list. The other
// bits are 0, or point to the innermost handler list, or to the name of a
// function that was not lowered. Such a name is an unlowered-frame barrier: it
// hides the handlers of all the frames beyond that function.
//
// The lists are searched only while HAS_SETJMP_OR_LIST is set, because exports
// that the first release compiled clear the two flags but leave the pointer.
extern volatile PER_THREAD uintptr_t ABI(takers);
enum { CATCHES_ALL = 1, HAS_SETJMP_OR_LIST = 2, HANDLER_FLAGS = 3 };

// A handler list, which a function that catches only some types keeps in its
// frame.
struct Handlers {
  // Distinguishes a list from a name, whose first byte is never 0.
  uintptr_t zero;
  uintptr_t outer_active;
  // A count, and then that many `type_info`s.
  const uintptr_t *types;
};

static inline const char *target_of(uintptr_t active) {
  return (const char *)(active & ~(uintptr_t)HANDLER_FLAGS);
}

// The handler list that `active` points to, or null if there is none at an
// address above `inner`. A trap may leave `active` pointing to stack memory
// that has since been freed.
static inline const struct Handlers *handlers_in(uintptr_t active,
                                                 const void *inner) {
  const char *target = target_of(active);
  return target > (const char *)inner && !*target
             ? (const struct Handlers *)target
             : 0;
}

// The name in the innermost unlowered-frame barrier, or null if there is none.
const char *ABI(barrier)(void);

// The type name and the source location of the next exception to be created.
struct ThrowSite {
  const char *type, *place;
};
extern volatile PER_THREAD uintptr_t ABI(throw_site);

// 0, or the place of the program's call into the C++ library that is running.
extern volatile PER_THREAD uintptr_t ABI(library_caller);

// An exception in flight. This is the part of it that the runtime's C files
// use, so that a C program need not link with the C++ part.
struct Flight {
  void (*terminate)(struct Flight *);
  // The type id of the clause that it last matched.
  int selector;
  // Whether one of the handler lists that `active` leads to catches it.
  int (*has_handler)(struct Flight *, uintptr_t active);
};

// The frames of all running functions are at this address and above.
extern volatile PER_THREAD uintptr_t __stack_pointer;
// The linker defines these, for the main thread's stack.
extern char __stack_low[], __stack_high[];

// Whether the program was linked by wasmlower-ld. It is a weak 0 that gives way
// to the file that the link then loads. It is not left undefined, which
// wasm-ld's --emit-relocs crashes on.
extern char ABI(is_linked);

// The stack pointer on entry to the innermost running export, or 0 outside any
// export and wherever wasmlower-ld wraps the exports itself.
// It is a multiple of 16, so the flags below fit in its low bits.
// entry.c explains their use.
extern volatile PER_THREAD uintptr_t ABI(entry);
enum {
  // So far, the export has reached the host only through imports that have an
  // unlowered-frame barrier.
  IS_CLOSED = 1,
  // The export has no stack frame, so `enter` may reset the stack pointer.
  MAY_RECOVER = 2,
  // No exception was caught or in flight on entry.
  HAD_NO_EXCEPTION = 4,
  // The call has ended in `abort`.
  HAS_TRAPPED = 8,
  ENTRY_FLAGS = 15,
};

// Clears IS_CLOSED. Call this before running code that may reach the host.
static inline void open_export(void) { ABI(entry) &= ~(uintptr_t)IS_CLOSED; }

static inline void forget_unwinds(void) {
  ABI(unwinding) = 0;
  ABI(takers) = 0;
  // That may have removed the barrier of an import that is still running.
  open_export();
}

// The C++ runtime's state for one thread, as the Itanium ABI lays it out.
struct ExceptionGlobals {
  struct Throw *innermost_caught;
  unsigned in_flight;
};

// Starts an unwind. A lowered caller sees that in its check, so to it this
// function never returns normally.
void ABI(unwind)(uintptr_t unwinding);

// If the unwind is an exception, ends the unwind and returns the exception.
// Returns null for a longjmp.
struct Flight *ABI(catch_any)(void);

// Writes one line to standard error from its parts, up to a null pointer.
void ABI(report)(const char *const *parts);
// Traps, and lets the next call of an export know that it did.
__attribute__((noreturn)) void ABI(abort)(void);

#ifdef __cplusplus
}
#endif
