// Starts unwinds, and stops the program if no frame would handle one. This file
// is not lowered, because it sets and reads the unwinding state itself.
#include "abi.h"

#include <setjmp.h>
#include <stddef.h>

volatile PER_THREAD uintptr_t ABI(unwinding);
volatile PER_THREAD uintptr_t ABI(takers);
// A longjmp copies these out of the jmp_buf, which may be in a frame that is
// being unwound.
PER_THREAD int ABI(jump_serial), ABI(jump_label), ABI(jump_value);
PER_THREAD int ABI(last_serial);
volatile PER_THREAD uintptr_t ABI(entry);
volatile PER_THREAD uintptr_t ABI(throw_site);
#ifndef FOR_EMSCRIPTEN
volatile PER_THREAD uintptr_t ABI(library_caller);
#endif

__attribute__((weak)) char ABI(is_linked);

// See conflict.c.
const char wasmlower_portable_cannot_link_with_objects_that_unwind_another_way =
    0;

// This marker declares `raise` to be lowered, so the frame check gives it no
// barrier. It does nothing after it calls the handler, so an unwind can pass.
__attribute__((weak))
const char raise_marker __asm__("__wasmlower_portable_v1_lowered.raise") = 0;

const char *ABI(barrier)(void) {
  uintptr_t active = ABI(takers);
  const char *inner = (const char *)__stack_pointer - 1;
  for (const struct Handlers *handlers;
       (handlers = handlers_in(active, inner));) {
    active = handlers->outer_active;
    inner = (const char *)handlers;
  }
  // A pointer into the stack is a stale handler list, and not a name.
  const char *name = target_of(active);
  const int is_name =
      name && *name && (name < __stack_low || name >= __stack_high);
  return is_name ? name : NULL;
}

// Ends the program for an unwind that has no handler, or that has reached the
// function named `barrier`. A text that begins with a space describes the place
// instead, and with no unwind under way it is the whole message. wasmlower-ld
// adds calls of this, and takes a program that lacks it for one that never
// unwinds.
__attribute__((noinline, cold)) void ABI(stop)(const char *barrier) {
  const uintptr_t unwinding = ABI(unwinding);
  const int is_longjmp = unwinding & LONGJMP_TAG;
  ABI(unwinding) = 0;
  const char *const kind = is_longjmp ? "a longjmp" : "an exception";
  if (!unwinding)
    ABI(report)((const char *[]){barrier, NULL});
  else if (barrier && *barrier == ' ')
    ABI(report)((const char *[]){kind, " cannot pass through", barrier, NULL});
  else if (barrier)
    ABI(report)((const char *[]){kind, " cannot pass through `", barrier,
                                 "`, which was not lowered", NULL});
  else if (is_longjmp)
    ABI(report)((const char *[]){
        "longjmp found no running function that set its jmp_buf", NULL});
  if (is_longjmp || !unwinding)
    ABI(abort)();
  // This returns if the terminate handler leaves by longjmp.
  struct Flight *flight = (struct Flight *)unwinding;
  flight->terminate(flight);
}

static int has_handler(struct Flight *flight, uintptr_t active) {
  // The matching code is lowered, so its checks must not see this unwind.
  ABI(unwinding) = 0;
  const int found = flight->has_handler(flight, active);
  ABI(unwinding) = (uintptr_t)flight;
  return found;
}

__attribute__((always_inline)) static void
stop_unless_handled(uintptr_t unwinding, uintptr_t active) {
  const int is_handled =
      unwinding & LONGJMP_TAG
          ? active & HAS_SETJMP_OR_LIST
          : active & CATCHES_ALL ||
                has_handler((struct Flight *)unwinding, active);
  if (!is_handled)
    ABI(stop)(ABI(barrier)());
}

#ifdef FOR_EMSCRIPTEN
static void stop_unless_linked(void) {}
#else
// Another linker leaves the functions without checks as they are, so nothing
// would keep them from running on.
__attribute__((always_inline)) static void stop_unless_linked(void) {
  static const char *const message[] = {
      "a program that throws or calls longjmp must be linked by wasmlower-ld",
      NULL};
  if (!ABI(is_linked))
    ABI(report)(message), ABI(abort)();
}
#endif

void ABI(unwind)(uintptr_t unwinding) {
  stop_unless_linked();
  ABI(unwinding) = unwinding;
  stop_unless_handled(unwinding, ABI(takers));
}

void ABI(pass_on)(uintptr_t outer_active) {
  ABI(takers) = outer_active;
  stop_unless_handled(ABI(unwinding), outer_active);
}

uintptr_t ABI(fence)(const char *marker, const char *name) {
  const uintptr_t outer_active = ABI(takers);
  if (!marker)
    ABI(takers) = (uintptr_t)name;
  return outer_active;
}

// wasmlower-ld knows that a program has a longjmp by its use of `jump_label`.
void ABI(longjmp)(jmp_buf buffer, int value) {
  stop_unless_linked();
  ABI(jump_serial) = buffer->__serial;
  ABI(jump_label) = buffer->__label;
  ABI(jump_value) = value ? value : 1;
  ABI(unwinding) = (uintptr_t)buffer->__frame | LONGJMP_TAG;
  stop_unless_handled(LONGJMP_TAG, ABI(takers));
}

// These have names of their own so that --wrap can tell them apart.
#ifndef FOR_EMSCRIPTEN
#define LONGJMP_ALIAS __attribute__((alias("__wasmlower_portable_v1_longjmp")))
LONGJMP_ALIAS void ABI(_longjmp)(jmp_buf, int), ABI(siglongjmp)(jmp_buf, int);
#endif

struct Flight *ABI(catch_any)(void) {
  const uintptr_t unwinding = ABI(unwinding);
  if (unwinding & LONGJMP_TAG)
    return NULL;
  ABI(unwinding) = 0;
  return (struct Flight *)unwinding;
}

// Before LLVM 22, an object with Wasm exceptions defines this tag itself, and
// so does not load conflict.c. Defining the name as data makes that link fail.
#if __clang_major__ < 22
const char __cpp_exception = 0;
#endif
