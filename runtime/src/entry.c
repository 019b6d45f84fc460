// Calls from the host, and what a trap in one leaves behind for the next.
//
// A trap ends its call without giving back the stack or ending the handlers
// that were running. The next call must clear those away. But the host may also
// call in from an import, while the earlier call is still alive, so it does
// that only where it has evidence of a trap: the earlier call was closed, or it
// went through `abort` and nothing has moved the stack pointer since.
#include "abi.h"

static PER_THREAD uintptr_t stack_at_trap;

// Weak, as a C program has neither.
__attribute__((weak)) struct ExceptionGlobals *__cxa_get_globals(void);
__attribute__((weak)) void ABI(abandon_exceptions)(void);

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

void wasmlower_reset(void) {
  ABI(unwinding) = 0;
  ABI(takers) = 0;
  // That may have been the fence of an import that is still running.
  open_export();
}

static void recover(uintptr_t entry) {
  __stack_pointer = entry & ~(uintptr_t)ENTRY_FLAGS;
  ABI(entry) = 0;
  wasmlower_reset();
  if (entry & HAD_NO_EXCEPTION && ABI(abandon_exceptions))
    ABI(abandon_exceptions)();
}

uintptr_t ABI(enter)(uintptr_t flags) {
  if (flags & MAY_RECOVER && has_ended_by_trap(ABI(entry)))
    recover(ABI(entry));
  const uintptr_t outer = ABI(entry);
  // A caller that is still running might go on after this call has trapped.
  if (outer || __stack_pointer != (uintptr_t)__stack_high)
    flags &= ~(uintptr_t)IS_CLOSED;
  ABI(entry) =
      __stack_pointer | flags | (has_exception() ? 0 : HAD_NO_EXCEPTION);
  return outer;
}

// For a host that knows that none of its calls is still running.
void wasmlower_recover(void) {
  const uintptr_t stack = __stack_pointer;
  // The linker knows only the main thread's stack.
  const int is_main =
      (uintptr_t)__stack_low <= stack && stack <= (uintptr_t)__stack_high;
  recover((is_main ? (uintptr_t)__stack_high : stack) | HAD_NO_EXCEPTION);
}

void ABI(abort)(void) {
  // Under a fence, the host may catch this trap while the export goes on.
  if (ABI(entry) && !ABI(barrier)())
    ABI(entry) |= HAS_TRAPPED;
  wasmlower_reset();
  stack_at_trap = __stack_pointer;
  __builtin_trap();
}
