#include "call.h"

#include <stdlib.h>

WRAPPER void ABI(qsort)(void *items, size_t count, size_t size,
                        Compare *users) {
  ENTER(0, users);
  qsort(items, count, size, compare);
}

WRAPPER void *ABI(bsearch)(const void *key, const void *items, size_t count,
                           size_t size, Compare *users) {
  ENTER(0, users);
  return bsearch(key, items, count, size, compare);
}
