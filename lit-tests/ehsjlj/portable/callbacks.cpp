// Both kinds of unwind pass through libc's functions that call back.
// RUN: rm -rf %t.files && mkdir %t.files && touch %t.files/a %t.files/b
// RUN: %portable --driver-mode=g++ %s -o %t.wasm -D_WASI_EMULATED_SIGNAL -lwasi-emulated-signal
// RUN: %wasi --dir %t.files %t.wasm %t.files | FileCheck %s
// RUN: %portable --driver-mode=g++ -O2 %s -o %t.wasm -D_WASI_EMULATED_SIGNAL -lwasi-emulated-signal
// RUN: %wasi --dir %t.files %t.wasm %t.files | FileCheck %s
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <ftw.h>
#include <glob.h>
#include <search.h>
#include <string>

static jmp_buf escape;
static enum { RETURN, THROW, JUMP } how;
static int calls;

static void step() {
  calls++;
  if (how == THROW)
    throw 1;
  if (how == JUMP)
    longjmp(escape, 1);
}

template <typename Result, typename... Ignored> Result zero(Ignored...) {
  step();
  return Result();
}

static int compare(const void *left, const void *right) {
  step();
  return *static_cast<const int *>(left) - *static_cast<const int *>(right);
}

// Prints the calls made under each unwind, and then the ordinary result.
template <typename Action> void check(const char *name, Action action) {
  printf("%s:", name);
  how = THROW, calls = 0;
  try {
    action();
  } catch (int) {
    printf(" threw %d,", calls);
  }
  how = JUMP, calls = 0;
  if (setjmp(escape))
    printf(" jumped %d,", calls);
  else
    action();
  how = RETURN;
  printf(" %d\n", int(action()));
}

static int items[8] = {5, 3, 4, 1, 2}, key = 4, absent = 9;
static size_t count = 5;
static void *tree;

// An inner sort that is left must not disturb the outer one.
static int compare_after_sorting(const void *left, const void *right) {
  try {
    qsort(items, 5, sizeof key,
          [](const void *, const void *) -> int { throw 'i'; });
  } catch (char) {
  }
  return -compare(left, right);
}

int main(int, char **arguments) {
  // CHECK: nested: threw 1, jumped 1, 3
  check("nested", [] {
    int few[] = {1, 3, 2};
    return qsort(few, 3, sizeof key, compare_after_sorting), few[0];
  });
  // CHECK: qsort: threw 1, jumped 1, 5
  check("qsort", [] { return qsort(items, 5, sizeof key, compare), items[4]; });
  // CHECK: bsearch: threw 1, jumped 1, 3
  check("bsearch", [] {
    return (int *)bsearch(&key, items, 5, sizeof key, compare) - items;
  });
  // CHECK: lfind: threw 1, jumped 1, 3
  check("lfind", [] {
    return (int *)lfind(&key, items, &count, sizeof key, compare) - items;
  });
  // CHECK: lsearch: threw 1, jumped 1, 1
  check("lsearch", [] {
    const size_t before = count;
    return lsearch(&absent, items, &count, sizeof key, compare), count - before;
  });

  tsearch(&key, &tree, compare);
  // CHECK: tfind: threw 1, jumped 1, 0
  check("tfind", [] { return !!tfind(&absent, &tree, compare); });
  // CHECK: tsearch: threw 1, jumped 1, 9
  check("tsearch", [] { return **(int **)tsearch(&absent, &tree, compare); });
  // CHECK: twalk: threw 1, jumped 1, 4
  check("twalk", [] { return calls = 0, twalk(tree, zero), calls; });
  // CHECK: tdelete: threw 1, jumped 1, 1
  check("tdelete", [] { return !!tdelete(&key, &tree, compare); });
  // CHECK: tdestroy: threw 1, jumped 1, 1
  check("tdestroy", [] {
    void *one = nullptr;
    tsearch(&key, &one, compare);
    return calls = 0, tdestroy(one, zero), calls;
  });

  const std::string directory = arguments[1], missing = directory + "/none/*";
  // CHECK: scandir: threw 1, jumped 1, 4
  check("scandir", [&] {
    dirent **entries;
    return scandir(directory.c_str(), &entries, nullptr, zero);
  });
  // CHECK: scandirat: threw 1, jumped 1, 0
  check("scandirat", [&] {
    dirent **entries;
    return scandirat(dirfd(opendir(arguments[1])), ".", &entries, zero,
                     nullptr);
  });
  // CHECK: nftw: threw 1, jumped 1, 3
  check("nftw",
        [&] { return calls = 0, nftw(directory.c_str(), zero, 4, 0), calls; });
  // CHECK: glob: threw 1, jumped 1, 1
  check("glob", [&] {
    glob_t found;
    return calls = 0, glob(missing.c_str(), 0, zero, &found), calls;
  });
  // CHECK: raise: threw 1, jumped 1, 0
  check("raise", [] { return signal(SIGUSR1, zero), raise(SIGUSR1); });
}
