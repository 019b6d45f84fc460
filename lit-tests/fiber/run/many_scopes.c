// Buffers of different scopes still share their stack, of which this fiber has
// 64 KiB.
// RUN: %migrate %s

#include "slot.h"
#define SCOPE                                                                  \
  {                                                                            \
    char buffer[8192];                                                         \
    rt_opaque(buffer);                                                         \
    fiber_yield();                                                             \
    bad += STALE();                                                            \
    rt_opaque(buffer);                                                         \
  }
#define FOUR SCOPE SCOPE SCOPE SCOPE
int case_body(void) {
  int bad = 0;
#ifdef __OPTIMIZE__
  FOUR FOUR FOUR
#endif
      FOUR return bad;
}
