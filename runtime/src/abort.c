// Replaces libc's `abort`, which traps without leaving a record for the next
// call of an export.
#include "abi.h"

__attribute__((weak, noreturn)) void abort(void) { ABI(abort)(); }

// These functions never unwind. Their markers declare them to be lowered, so
// that calls of them raise no unlowered-frame barrier.
__attribute__((weak))
const char abort_marker __asm__("__wasmlower_portable_v1_lowered.abort") = 0;
__attribute__((weak)) const char
    assert_marker __asm__("__wasmlower_portable_v1_lowered.__assert_fail") = 0;
