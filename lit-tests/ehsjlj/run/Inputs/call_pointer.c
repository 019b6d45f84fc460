// Calls what may be setjmp, without taking setjmp's address.
#include <setjmp.h>
int call(int (*save)(jmp_buf), jmp_buf env) { return save(env); }
