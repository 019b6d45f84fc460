#include "unwinders.h"
int exercise(int rounds, void (*pause)()) {
  volatile int sum = 0;
  for (volatile int round = 0; round < rounds; round = round + 1) {
    jmp_buf env;
    const int before = (int)scale(round * 2);
    switch (setjmp(env)) {
    case 0:
      pause();
      under_try([](jmp_buf env) { jump(env, 1); }, env);
      break;
    case 1:
      sum = sum + 1;
      under_setjmp([](jmp_buf env) { jump(env, 2); }, env);
      break;
    case 2:
      try {
        pause();
        under_setjmp([](jmp_buf) { raise_int(100); }, env);
      } catch (int value) {
        sum = sum + value + (int)scale(before * 2);
      }
    }
  }
  return sum;
}
