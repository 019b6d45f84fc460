// Defines what others call without a prototype.
#include <setjmp.h>
jmp_buf env;
int sum(int a, int b) { return a + b; }
double half(double value) { return value / 2; }
void fail(int code) { longjmp(env, code); }
