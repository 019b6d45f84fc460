// libc's `abort` only traps, which the next call of an export could not tell.
#include "abi.h"

__attribute__((weak, noreturn)) void abort(void) { ABI(abort)(); }

// These never unwind, so the check of frames need not fence them.
__attribute__((weak))
const char abort_marker __asm__("__wasmlower_portable_v1_lowered.abort") = 0;
__attribute__((weak)) const char
    assert_marker __asm__("__wasmlower_portable_v1_lowered.__assert_fail") = 0;
