// A setjmp that costs nothing, and a longjmp that traps.
typedef int jmp_buf[1];
#define setjmp(buffer) 0
#define _setjmp(buffer) 0
#define longjmp(buffer, value) __builtin_trap()
#define _longjmp(buffer, value) __builtin_trap()
