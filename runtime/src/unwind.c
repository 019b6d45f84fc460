// Starts unwinds, and stops those that no frame would take. This file is not
// lowered: it sets and reads the state itself.
#include "abi.h"

#include <setjmp.h>
#include <stddef.h>

volatile PER_THREAD uintptr_t ABI(unwinding);
volatile PER_THREAD uintptr_t ABI(takers);
// Not left in the jmp_buf, which may be in a frame that is being unwound.
PER_THREAD int ABI(jump_serial), ABI(jump_label), ABI(jump_value);
PER_THREAD int ABI(last_serial);
volatile PER_THREAD uintptr_t ABI(entry);
volatile PER_THREAD uintptr_t ABI(throw_site);

// See conflict.c.
const char wasmlower_portable_cannot_link_with_objects_that_unwind_another_way =
    0;

// The marker of a lowered function. wasi-libc's `raise` does nothing after it
// has called the handler, so an unwind may pass.
__attribute__((weak))
const char raise_marker __asm__("__wasmlower_portable_v1_lowered.raise") = 0;

const char *ABI(barrier)(void) {
  uintptr_t takers = ABI(takers);
  const char *inner = (const char *)__stack_pointer - 1;
  for (const struct Handlers *handlers;
       (handlers = handlers_in(takers, inner));) {
    takers = handlers->outer_takers;
    inner = (const char *)handlers;
  }
  // What lies on the stack is a stale Handlers, and no name.
  const char *name = target_of(takers);
  const int is_name =
      name && *name && (name < __stack_low || name >= __stack_high);
  return is_name ? name : NULL;
}

__attribute__((noinline, cold)) static void stop(void) {
  const uintptr_t unwinding = ABI(unwinding);
  const char *barrier = ABI(barrier)();
  const int is_longjmp = unwinding & LONGJMP_TAG;
  ABI(unwinding) = 0;
  if (barrier)
    ABI(report)((const char *[]){is_longjmp ? "a longjmp" : "an exception",
                                 " cannot pass through `", barrier,
                                 "`, which was not lowered", NULL});
  else if (is_longjmp)
    ABI(report)((const char *[]){
        "longjmp found no running function that set its jmp_buf", NULL});
  if (is_longjmp)
    ABI(abort)();
  // This returns if the terminate handler leaves by longjmp.
  struct Flight *flight = (struct Flight *)unwinding;
  flight->terminate(flight);
}

static int has_handler(struct Flight *flight, uintptr_t takers) {
  // The unwind must pause, or else the checks in the matching would see it.
  ABI(unwinding) = 0;
  const int found = flight->has_handler(flight, takers);
  ABI(unwinding) = (uintptr_t)flight;
  return found;
}

__attribute__((always_inline)) static void
stop_unless_taken(uintptr_t unwinding, uintptr_t takers) {
  const int is_taken =
      unwinding & LONGJMP_TAG
          ? takers & TAKES_LONGJMP
          : takers & TAKES_EXCEPTION ||
                has_handler((struct Flight *)unwinding, takers);
  if (!is_taken)
    stop();
}

void ABI(unwind)(uintptr_t unwinding) {
  ABI(unwinding) = unwinding;
  stop_unless_taken(unwinding, ABI(takers));
}

void ABI(pass_on)(uintptr_t outer_takers) {
  ABI(takers) = outer_takers;
  stop_unless_taken(ABI(unwinding), outer_takers);
}

uintptr_t ABI(fence)(const char *marker, const char *name) {
  const uintptr_t outer_takers = ABI(takers);
  if (!marker)
    ABI(takers) = (uintptr_t)name;
  return outer_takers;
}

void ABI(check_entry)(const char *function) {
  if (!ABI(unwinding))
    return;
  ABI(report)((const char *[]){
      "a function that was not lowered ran on after an unwind, and called `",
      function, "`", NULL});
  ABI(abort)();
}

void ABI(longjmp)(jmp_buf buffer, int value) {
  ABI(jump_serial) = buffer->__serial;
  ABI(jump_label) = buffer->__label;
  ABI(jump_value) = value ? value : 1;
  ABI(unwinding) = (uintptr_t)buffer->__frame | LONGJMP_TAG;
  stop_unless_taken(LONGJMP_TAG, ABI(takers));
}

struct Flight *ABI(catch_any)(void) {
  const uintptr_t unwinding = ABI(unwinding);
  if (unwinding & LONGJMP_TAG)
    return NULL;
  ABI(unwinding) = 0;
  return (struct Flight *)unwinding;
}

// Before LLVM 22, an object with Wasm exceptions defines this tag itself, and
// so does not load conflict.c. As data, the name fails that link.
#if __clang_major__ < 22
const char __cpp_exception = 0;
#endif
