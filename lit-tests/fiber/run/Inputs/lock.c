/* Suspends, but has no mark. */
#include "rt.h"
void lock_somewhere(void) { fiber_yield(); }
