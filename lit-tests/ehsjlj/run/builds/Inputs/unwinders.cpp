// Frames of each kind for an unwind to pass, and the unwinds themselves.
#include "unwinders.h"
#include <stdio.h>
void jump(jmp_buf env, int value) { longjmp(env, value); }
void raise_int(int value) { throw value; }
double scale(double value) { return value * 1.5; }
void under_try(void (*action)(jmp_buf), jmp_buf env) {
  try {
    action(env);
  } catch (double) {
    puts("wrong handler");
  }
  puts("the unwind was lost");
}
void under_setjmp(void (*action)(jmp_buf), jmp_buf env) {
  jmp_buf own;
  if (!setjmp(own))
    action(env);
  puts("the unwind was lost");
}
