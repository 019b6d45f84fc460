// Lets an unwind through libc's functions that call back.
//
// libc is not lowered, so each gets a stand-in for the user's callback. Once
// that has unwound, the stand-in holds the unwind and gives the answer that has
// libc return soonest and change least. This file is not lowered either.
#define _GNU_SOURCE
#include "abi.h"

#include <dirent.h>
#include <ftw.h>
#include <glob.h>
#include <search.h>
#include <stdlib.h>

typedef int Compare(const void *, const void *);
typedef int CompareWith(const void *, const void *, void *);
typedef void Visit(const void *, VISIT, int);
typedef void Release(void *);
typedef int Select(const struct dirent *);
typedef int Order(const struct dirent **, const struct dirent **);
typedef int Walk(const char *, const struct stat *, int, struct FTW *);
typedef int Complain(const char *, int);

// One running call of libc.
struct Call {
  union {
    Compare *compare;
    CompareWith *compare_with;
    Visit *visit;
    Release *release;
    Order *order;
    Walk *walk;
    Complain *complain;
  };
  Select *select;
  int answer_when_unwinding;
  uintptr_t held;
  struct Call *outer;
};

static struct Call *PER_THREAD innermost;

static void leave(struct Call *call) {
  innermost = call->outer;
  if (call->held)
    ABI(unwinding) = call->held;
}

// Holds until the end of the scope.
#define ENTER(...)                                                             \
  __attribute__((cleanup(leave))) struct Call call = {__VA_ARGS__,             \
                                                      .outer = innermost};     \
  innermost = &call

static int hold(int answer) {
  innermost->held = ABI(unwinding);
  ABI(unwinding) = 0;
  return innermost->held ? innermost->answer_when_unwinding : answer;
}

#define ASK(callback)                                                          \
  (innermost->held ? innermost->answer_when_unwinding                          \
                   : hold((innermost->callback)))
#define TELL(callback) (void)(innermost->held || hold((innermost->callback, 0)))

static int compare(const void *left, const void *right) {
  return ASK(compare(left, right));
}

static int compare_with(const void *left, const void *right, void *context) {
  return ASK(compare_with(left, right, context));
}

static void visit(const void *node, VISIT when, int depth) {
  TELL(visit(node, when, depth));
}

static void release(void *key) { TELL(release(key)); }

static int select_entry(const struct dirent *entry) {
  return ASK(select(entry));
}

static int order(const struct dirent **left, const struct dirent **right) {
  return ASK(order(left, right));
}

static int walk(const char *path, const struct stat *status, int kind,
                struct FTW *place) {
  return ASK(walk(path, status, kind, place));
}

static int complain(const char *path, int error) {
  return ASK(complain(path, error));
}

void ABI(qsort)(void *items, size_t count, size_t size, Compare *users) {
  ENTER(.compare = users);
  qsort(items, count, size, compare);
}

// Not every wasi-libc declares it.
void qsort_r(void *, size_t, size_t, CompareWith *, void *);

void ABI(qsort_r)(void *items, size_t count, size_t size, CompareWith *users,
                  void *context) {
  ENTER(.compare_with = users);
  qsort_r(items, count, size, compare_with, context);
}

void *ABI(bsearch)(const void *key, const void *items, size_t count,
                   size_t size, Compare *users) {
  ENTER(.compare = users);
  return bsearch(key, items, count, size, compare);
}

void *ABI(lfind)(const void *key, const void *items, size_t *count, size_t size,
                 Compare *users) {
  ENTER(.compare = users);
  return lfind(key, items, count, size, compare);
}

void *ABI(lsearch)(const void *key, void *items, size_t *count, size_t size,
                   Compare *users) {
  ENTER(.compare = users);
  return lsearch(key, items, count, size, compare);
}

void *ABI(tfind)(const void *key, void *const *root, Compare *users) {
  ENTER(.compare = users);
  return tfind(key, root, compare);
}

void *ABI(tsearch)(const void *key, void **root, Compare *users) {
  ENTER(.compare = users);
  return tsearch(key, root, compare);
}

void *ABI(tdelete)(const void *key, void **root, Compare *users) {
  // A match would be deleted.
  ENTER(.compare = users, .answer_when_unwinding = 1);
  return tdelete(key, root, compare);
}

void ABI(twalk)(const void *root, Visit *users) {
  ENTER(.visit = users);
  twalk(root, visit);
}

void ABI(tdestroy)(void *root, Release *users) {
  ENTER(.release = users);
  tdestroy(root, users ? release : NULL);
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

int ABI(scandir)(const char *path, struct dirent ***entries,
                 Select *users_select, Order *users_order) {
  ENTER(.select = users_select, .order = users_order);
  struct dirent **found = NULL;
  const int count = scandir(path, &found, users_select ? select_entry : NULL,
                            users_order ? order : NULL);
  return deliver(found, count, entries);
}

int ABI(nftw)(const char *path, Walk *users, int descriptors, int flags) {
  ENTER(.walk = users, .answer_when_unwinding = 1);
  return nftw(path, walk, descriptors, flags);
}

int ABI(glob)(const char *pattern, int flags, Complain *users, glob_t *found) {
  ENTER(.complain = users, .answer_when_unwinding = 1);
  return glob(pattern, flags, users ? complain : NULL, found);
}
