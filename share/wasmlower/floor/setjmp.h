/* For measuring: a setjmp that costs nothing, and a longjmp that traps. */
#pragma once

typedef int jmp_buf[1], sigjmp_buf[1];

#define longjmp wasmlower_no_longjmp
#define _longjmp longjmp
#define siglongjmp longjmp
#define setjmp(buffer) ((void)(buffer), 0)
#define _setjmp setjmp
#define sigsetjmp(buffer, saves_mask) ((void)(saves_mask), setjmp(buffer))

__attribute__((noreturn, unused)) static void longjmp(jmp_buf buffer,
                                                      int value) {
  __builtin_trap();
}
