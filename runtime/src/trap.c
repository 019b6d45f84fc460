// Ends a call by a deliberate trap.
#include "abi.h"

// Weak, so that a program without exports does not link entry.c.
__attribute__((weak)) void ABI(note_trap)(void);

void ABI(abort)(void) {
  if (&ABI(note_trap))
    ABI(note_trap)();
  forget_unwinds();
  __builtin_trap();
}
