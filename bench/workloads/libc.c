// A C program that never unwinds, and spends its time in libc.
#include "bench.h"

#include <string.h>

enum { COUNT = 256 };

static unsigned next(unsigned *state) {
  return *state = *state * 1664525 + 1013904223;
}

static unsigned format_and_parse(unsigned seed) {
  char text[64];
  unsigned sum = 0;
  for (int i = 0; i < COUNT; i++) {
    snprintf(text, sizeof text, "%u.%03d %s", next(&seed) % 9973, i, "units");
    sum += (unsigned)strtod(text, NULL);
  }
  return sum;
}

static int compare(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

static unsigned allocate_and_sort(unsigned seed) {
  char *words[COUNT];
  for (int i = 0; i < COUNT; i++) {
    const size_t length = 1 + next(&seed) % 40;
    words[i] = calloc(length + 1, 1);
    memset(words[i], 'a' + (seed >> 20) % 26, length);
  }
  qsort(words, COUNT, sizeof *words, compare);
  const unsigned sum = strlen(words[0]) + strlen(words[COUNT / 2]);
  for (int i = 0; i < COUNT; i++)
    free(words[i]);
  return sum;
}

unsigned bench(int mode, int size) {
  unsigned sum = 0;
  for (int round = 0; round < size; round++)
    sum += (mode ? allocate_and_sort : format_and_parse)(round);
  return sum;
}
