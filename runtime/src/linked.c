// wasmlower-ld asks for this file, and so lets the runtime know that it has
// guarded each function without checks, and wrapped the calls of the host.
#include "abi.h"

const char ABI(linked) = 0;

// The linker chooses archive members before it lowers bitcode, which then needs
// the runtime's globals. This reference loads them.
void (*const ABI(needed_by_bitcode))(uintptr_t) = ABI(unwind);
