#include "call.h"

#include <search.h>

typedef void Visit(const void *, VISIT, int);
typedef void Release(void *);

static void visit(const void *node, VISIT when, int depth) {
  TELL(USERS(Visit, 0)(node, when, depth));
}

static void release(void *key) { TELL(USERS(Release, 0)(key)); }

WRAPPER void *ABI(lfind)(const void *key, const void *items, size_t *count,
                         size_t size, Compare *users) {
  ENTER(0, users);
  return lfind(key, items, count, size, compare);
}

WRAPPER void *ABI(lsearch)(const void *key, void *items, size_t *count,
                           size_t size, Compare *users) {
  ENTER(0, users);
  return lsearch(key, items, count, size, compare);
}

WRAPPER void *ABI(tfind)(const void *key, void *const *root, Compare *users) {
  ENTER(0, users);
  return tfind(key, root, compare);
}

WRAPPER void *ABI(tsearch)(const void *key, void **root, Compare *users) {
  ENTER(0, users);
  return tsearch(key, root, compare);
}

WRAPPER void *ABI(tdelete)(const void *key, void **root, Compare *users) {
  // The answer is not 0, because tdelete would delete a node that compares
  // equal.
  ENTER(1, users);
  return tdelete(key, root, compare);
}

WRAPPER void ABI(twalk)(const void *root, Visit *users) {
  ENTER(0, users);
  twalk(root, visit);
}

WRAPPER void ABI(tdestroy)(void *root, Release *users) {
  ENTER(0, users);
  tdestroy(root, users ? release : NULL);
}
