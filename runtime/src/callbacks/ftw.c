#include "call.h"

#include <ftw.h>

typedef int Walk(const char *, const struct stat *, int, struct FTW *);

static int walk(const char *path, const struct stat *status, int kind,
                struct FTW *place) {
  return ASK(USERS(Walk, 0)(path, status, kind, place));
}

WRAPPER int ABI(nftw)(const char *path, Walk *users, int descriptors,
                      int flags) {
  ENTER(1, users);
  return nftw(path, walk, descriptors, flags);
}
