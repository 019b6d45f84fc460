// Cleans up after a trap, when the host asks for that or calls again.
//
// wasmlower-ld sees every import and export, and does the latter itself. In a
// program that it has not linked, the compiler's wrappers call `enter`.
//
// A trap ends a call without restoring the stack pointer or ending the running
// catch handlers, so the next call must do both. But the host may also call an
// export from inside an import, while the earlier call is still running. The
// cleanup therefore needs evidence of a trap. No unlowered-frame barrier may be
// up, and one of these must hold:
//
// - The earlier export is closed (see IS_CLOSED), so the host cannot be running
//   inside it without a barrier.
// - The earlier call went through `abort`, and the stack pointer has not moved
//   since.
#include "abi.h"

static PER_THREAD uintptr_t stack_at_trap;

// Weak, as a program need have no exceptions and no fibers.
__attribute__((weak)) struct ExceptionGlobals *__cxa_get_globals(void);
__attribute__((weak)) void ABI(abandon_exceptions)(void);
__attribute__((weak)) void ABI(abandon_fibers)(void);

static int has_exception(void) {
  if (!__cxa_get_globals)
    return 0;
  const struct ExceptionGlobals *globals = __cxa_get_globals();
  return globals->innermost_caught || globals->in_flight;
}

static int has_ended_by_trap(uintptr_t entry) {
  const int has_evidence = entry & HAS_TRAPPED
                               ? __stack_pointer == stack_at_trap
                               : entry & IS_CLOSED;
  return has_evidence && !ABI(barrier)();
}

void wasmlower_reset(void) { forget_unwinds(); }

// Inlined, so that the fibers' test for an overflow does not see the old stack.
__attribute__((always_inline)) static void recover(uintptr_t entry) {
  __stack_pointer = entry & ~(uintptr_t)ENTRY_FLAGS;
  if (ABI(abandon_fibers))
    ABI(abandon_fibers)();
  ABI(entry) = 0;
  wasmlower_reset();
  if (entry & HAD_NO_EXCEPTION && ABI(abandon_exceptions))
    ABI(abandon_exceptions)();
}

uintptr_t ABI(enter)(uintptr_t flags) {
  if (ABI(is_linked))
    return 0;
  if (flags & MAY_RECOVER && has_ended_by_trap(ABI(entry)))
    recover(ABI(entry));
  const uintptr_t outer = ABI(entry);
  // If an outer call may be running, it may continue after this one traps.
  if (outer || __stack_pointer != (uintptr_t)__stack_high)
    flags &= ~(uintptr_t)IS_CLOSED;
  ABI(entry) =
      __stack_pointer | flags | (has_exception() ? 0 : HAD_NO_EXCEPTION);
  return outer;
}

// For a host that knows that none of its calls is still running.
void wasmlower_recover(void) {
  // A program with fibers may be on any stack. The host calls its main thread.
  const uintptr_t stack =
      ABI(abandon_fibers) ? (uintptr_t)__stack_high : __stack_pointer;
  // The linker knows only the main thread's stack.
  const int is_main =
      (uintptr_t)__stack_low <= stack && stack <= (uintptr_t)__stack_high;
  recover((is_main ? (uintptr_t)__stack_high : stack) | HAD_NO_EXCEPTION);
}

void ABI(note_trap)(void) {
  // Under a barrier, the host may catch this trap inside an import, and the
  // export would then continue.
  if (ABI(entry) && !ABI(barrier)())
    ABI(entry) |= HAS_TRAPPED;
  stack_at_trap = __stack_pointer;
}
