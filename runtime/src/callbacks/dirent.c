#include "call.h"

#include <dirent.h>
#include <stdlib.h>

typedef int Select(const struct dirent *);
typedef int Order(const struct dirent **, const struct dirent **);

static int select_entry(const struct dirent *entry) {
  return USERS(Select, 0) ? ASK(USERS(Select, 0)(entry)) : 1;
}

static int order(const struct dirent **left, const struct dirent **right) {
  return USERS(Order, 1) ? ASK(USERS(Order, 1)(left, right)) : 0;
}

static int deliver(struct dirent **found, int count, struct dirent ***entries) {
  if (count < 0)
    return count;
  if (!innermost->held) {
    *entries = found;
    return count;
  }
  while (count > 0)
    free(found[--count]);
  free(found);
  return 0;
}

WRAPPER int ABI(scandir)(const char *path, struct dirent ***entries,
                         Select *users_select, Order *users_order) {
  ENTER(0, users_select, users_order);
  struct dirent **found = NULL;
  const int count = scandir(path, &found, select_entry, order);
  return deliver(found, count, entries);
}

WRAPPER int ABI(scandirat)(int directory, const char *path,
                           struct dirent ***entries, Select *users_select,
                           Order *users_order) {
  ENTER(0, users_select, users_order);
  struct dirent **found = NULL;
  const int count = scandirat(directory, path, &found, select_entry, order);
  return deliver(found, count, entries);
}
