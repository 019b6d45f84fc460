// libc is lowered, so an unwind passes through functions that have no wrapper.
// RUN: rm -rf %t.files && mkdir %t.files && touch %t.files/a %t.files/b
// RUN: %portable --driver-mode=g++ -O2 %s -o %t.wasm
// RUN: %wasi --dir %t.files %t.wasm %t.files | FileCheck %s
// RUN: %portable -O2 -c %s -o %t.o && llvm-nm %t.o | not grep v1_qsort
#if __has_include(<linux/types.h>)
#error "the host's headers are visible"
#endif
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fts.h>
#include <mutex>

// wasi-libc has it, but does not declare it.
extern "C" void qsort_r(void *, size_t, size_t,
                        int (*)(const void *, const void *, void *), void *);

static int calls;

template <typename Result, typename... Ignored> Result fail(Ignored...) {
  throw ++calls;
}

template <typename Action> void check(const char *name, Action action) {
  try {
    calls = 0;
    action();
  } catch (int) {
    printf("%s: %d call\n", name, calls);
  }
}

int main(int, char **arguments) {
  int items[] = {3, 2, 1};
  // CHECK: qsort: 1 call
  check("qsort", [&] { qsort(items, 3, sizeof(int), fail); });
  // CHECK: qsort_r: 1 call
  check("qsort_r", [&] { qsort_r(items, 3, sizeof(int), fail, nullptr); });
  // CHECK: fts: 1 call
  check("fts", [&] {
    FTS *walk = fts_open(arguments + 1, FTS_PHYSICAL | FTS_NOCHDIR, fail);
    while (fts_read(walk))
      ;
  });

  // CHECK: file_size: no such file
  std::mutex lock;
  try {
    const std::lock_guard held(lock);
    return std::filesystem::file_size(std::string(arguments[1]) + "/absent");
  } catch (const std::filesystem::filesystem_error &error) {
    if (error.code() == std::errc::no_such_file_or_directory && lock.try_lock())
      puts("file_size: no such file");
  }
}
