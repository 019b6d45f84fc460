#include "digit.h"

int digit(char character, jmp_buf on_error) {
  if (character < '0' || character > '9')
    longjmp(on_error, character);
  return character - '0';
}
