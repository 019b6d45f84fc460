#include "protect.h"

#include <setjmp.h>
#include <stdlib.h>

static jmp_buf *innermost;

int protect(void (*work)(void)) {
  jmp_buf buffer;
  innermost = &buffer;
  if (setjmp(buffer))
    return 1;
  work();
  return 0;
}

// Enough work for the `js` mechanism to move it behind one wrapper.
long protected_sum(const char *text, int times) {
  jmp_buf buffer;
  volatile long sum = 0;
  if (!setjmp(buffer))
    while (times--)
      sum += strtol(text, NULL, 10) + strtol(text, NULL, 16);
  return sum;
}

void stop(void) { longjmp(*innermost, 1); }
