#include "call.h"

typedef int CompareWith(const void *, const void *, void *);

// Not every wasi-libc has it.
void qsort_r(void *, size_t, size_t, CompareWith *, void *);

static int compare_with(const void *left, const void *right, void *context) {
  return ASK(USERS(CompareWith, 0)(left, right, context));
}

WRAPPER void ABI(qsort_r)(void *items, size_t count, size_t size,
                          CompareWith *users, void *context) {
  ENTER(0, users);
  qsort_r(items, count, size, compare_with, context);
}
