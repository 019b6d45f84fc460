// Exceptions from constructors, and those that the language itself throws.
// RUN: %agree %s --modes portable-eh | FileCheck %s
#include <cstdint>
#include <cstdio>
#include <new>
#include <typeinfo>

struct Part {
  static inline int made, left;
  int number = ++made;
  Part() {
    if (left-- == 0)
      throw number;
  }
  ~Part() { printf(" ~%d", number); }
};

struct Whole : Part {
  Part parts[3];
  Whole() try {
  } catch (int) {
    printf(" handler");
  }
  static void *operator new(size_t size) { return ::operator new(size); }
  static void operator delete(void *memory) {
    printf(" freed");
    ::operator delete(memory);
  }
};

struct Base {
  virtual ~Base() {}
};
struct Derived : Base {};

template <typename Expected, typename Action>
void expect(const char *name, Action action) {
  printf("%s:", name);
  try {
    action();
    puts(" returned");
  } catch (const Expected &) {
    puts(" caught");
  }
}

void once() { static Part part; }

const int before_main = [] {
  try {
    throw 8;
  } catch (int value) {
    return value;
  }
}();

void *volatile sink;

int main() {
  // CHECK: before main 8
  printf("before main %d\n", before_main);
  Part::left = 3;
  // CHECK: members: ~3 ~2 ~1 handler freed caught
  expect<int>("members", [] { sink = new Whole; });
  Part::left = 0;
  // CHECK: static: caught
  // CHECK: retried: returned
  expect<int>("static", once);
  expect<int>("retried", once);

  static volatile size_t huge = SIZE_MAX - 4096;
  // CHECK: new: caught
  expect<std::bad_alloc>("new", [] { sink = operator new(huge); });
  // CHECK: nothrow: 1
  printf("nothrow: %d\n", !(sink = operator new(huge, std::nothrow)));
  std::set_new_handler([] { throw 'h'; });
  // CHECK: new handler: caught
  expect<char>("new handler", [] { sink = operator new(huge); });

  static Base base, *volatile none;
  // CHECK: cast: caught
  expect<std::bad_cast>("cast", [] { sink = &dynamic_cast<Derived &>(base); });
  // CHECK: typeid: caught
  expect<std::bad_typeid>("typeid", [] { puts(typeid(*none).name()); });
}
