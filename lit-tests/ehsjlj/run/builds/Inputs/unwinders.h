#include <setjmp.h>
void jump(jmp_buf env, int value);
void raise_int(int value);
double scale(double value);
void under_try(void (*action)(jmp_buf), jmp_buf env);
void under_setjmp(void (*action)(jmp_buf), jmp_buf env);

// Jumps and throws through those frames, and calls `pause` between its setjmps
// and their jumps. Returns a checksum of where each unwind arrived.
int exercise(int rounds, void (*pause)());
