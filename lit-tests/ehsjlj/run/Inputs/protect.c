// Calls back under a setjmp.
#include <setjmp.h>
jmp_buf env;
int protect(void (*f)(void)) {
  if (setjmp(env))
    return 1;
  f();
  return 0;
}
