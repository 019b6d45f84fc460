#include <setjmp.h>

/* Jumps to `on_error` if the character is no digit. */
int digit(char character, jmp_buf on_error);
