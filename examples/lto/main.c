/* Only the linker sees `digit` inlined, and so that one call needs a guard. */
#include "digit.h"

#include <stdio.h>

static void add_digits(const char *text) {
  jmp_buf on_error;
  if (setjmp(on_error)) {
    printf("%s is no number\n", text);
    return;
  }
  int sum = 0;
  for (const char *next = text; *next; next++)
    sum += digit(*next, on_error);
  printf("the digits of %s add up to %d\n", text, sum);
}

int main(void) {
  add_digits("2048");
  add_digits("20x8");
}
