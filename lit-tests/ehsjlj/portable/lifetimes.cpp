// Rethrow, exception_ptr, nested exceptions and the count of uncaught ones.
// RUN: %agree %s --modes portable-eh --plain | FileCheck %s
#include <cstdio>
#include <exception>

struct Error {
  static inline int alive;
  int code;
  Error(int code) : code(code) { alive++; }
  Error(const Error &other) : code(other.code) { alive++; }
  virtual ~Error() { alive--; }
};

template <typename Action> struct Finally {
  Action action;
  ~Finally() noexcept(false) { action(); }
};
template <typename Action> Finally(Action) -> Finally<Action>;

template <typename Action> int code_of(Action action) {
  try {
    action();
  } catch (Error &error) {
    return error.code;
  }
  return 0;
}

void rethrows() {
  const int code = code_of([] {
    try {
      throw Error(1);
    } catch (Error &error) {
      error.code++;
      // The same object is in flight twice when this runs.
      Finally finally{[] { printf("inner %d\n", code_of([] { throw; })); }};
      throw;
    }
  });
  // CHECK: inner 2
  // CHECK: rethrown 2, alive 0
  printf("rethrown %d, alive %d\n", code, Error::alive);
}

void pointers() {
  std::exception_ptr kept;
  try {
    throw Error(3);
  } catch (...) {
    kept = std::current_exception();
  }
  auto again = [&] { std::rethrow_exception(kept); };
  const int sum = code_of(again) + code_of(again);
  // CHECK: kept 6, alive 1, current 0
  printf("kept %d, alive %d, current %d\n", sum, Error::alive,
         bool(std::current_exception()));
  kept = std::make_exception_ptr(Error(4));
  const int made = code_of(again);
  kept = nullptr;
  // CHECK: made 4, alive 0
  printf("made %d, alive %d\n", made, Error::alive);
}

void nests() {
  try {
    try {
      throw Error(5);
    } catch (...) {
      std::throw_with_nested(Error(6));
    }
  } catch (Error &outer) {
    // CHECK: nested 5 in 6
    printf("nested %d in %d\n", code_of([&] { std::rethrow_if_nested(outer); }),
           outer.code);
  }
  // CHECK: alive 0
  printf("alive %d\n", Error::alive);
}

void count(int depth) {
  code_of([&] {
    Finally finally{[&] {
      printf("uncaught %d\n", std::uncaught_exceptions());
      if (depth > 1)
        count(depth - 1);
    }};
    throw Error(depth);
  });
}

struct ThrowsWhenDestroyed {
  ~ThrowsWhenDestroyed() noexcept(false) { throw Error(7); }
};

int main() {
  rethrows();
  pointers();
  nests();
  // CHECK: uncaught 1
  // CHECK: uncaught 2
  count(2);
  const int code = code_of([] {
    try {
      throw ThrowsWhenDestroyed();
    } catch (...) {
    }
  });
  // CHECK: destructor 7, uncaught 0, alive 0
  printf("destructor %d, uncaught %d, alive %d\n", code,
         std::uncaught_exceptions(), Error::alive);
}
