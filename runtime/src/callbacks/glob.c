#include "call.h"

#include <glob.h>

typedef int Complain(const char *, int);

static int complain(const char *path, int error) {
  return ASK(USERS(Complain, 0)(path, error));
}

WRAPPER int ABI(glob)(const char *pattern, int flags, Complain *users,
                      glob_t *found) {
  ENTER(1, users);
  return glob(pattern, flags, users ? complain : NULL, found);
}
