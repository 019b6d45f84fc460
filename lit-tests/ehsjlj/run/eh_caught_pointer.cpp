// A handler sees a thrown pointer converted to its own type, and a reference
// binds to the thrown pointer itself, also after `throw;`.
// RUN: %agree %s --plain | FileCheck %s
// RUN: %agree %s --modes js-eh,portable-eh --levels 2 --at-link
//
// CHECK: disk full
// CHECK-NEXT: same 1
// CHECK-NEXT: base 1 1 1
// CHECK-NEXT: null 1 1
// CHECK-NEXT: changed 1, aliased 1, then 1
// CHECK-NEXT: function 7
// CHECK-NEXT: chosen a b
// CHECK-NEXT: a
// CHECK-NEXT: b
// CHECK-NEXT: c

#include <stdio.h>

struct First {
  int a = 1;
};
struct Second {
  int b = 2;
};
struct Both : First, Second {};
struct Shared : First, virtual Second {};

template <class T> [[gnu::noinline]] void raise(T value) { throw value; }

template <class Handled, class Thrown, class Expected>
[[gnu::noinline]] bool arrives(Thrown thrown, Expected expected) {
  try {
    raise(thrown);
  } catch (Handled caught) {
    return caught == expected;
  }
  return false;
}

static int numbers[2];
static int seven() { return 7; }

static void change_and_rethrow() {
  try {
    try {
      raise(&numbers[0]);
    } catch (int *&outer) {
      try {
        throw;
      } catch (int *&inner) {
        inner++;
        printf("changed %d, aliased %d", outer == &numbers[1],
               &inner == &outer);
      }
      throw;
    }
  } catch (int *const &last) {
    printf(", then %d\n", last == &numbers[1]);
  }
}

struct Record {
  const char *before[32 / sizeof(char *)], *name;
};

// The optimiser may compute both addresses by one addition.
[[gnu::noinline]] static const char *choose(Record *record, bool is_own) {
  try {
    raise("a");
  } catch (const char *const &text) {
    const char *const *volatile chosen = is_own ? &record->name : &text;
    return *chosen;
  }
  return nullptr;
}

// Likewise, after a second choice.
[[gnu::noinline]] static const char *
choose_twice(Record *first, Record *second, bool is_first, bool is_second) {
  try {
    raise("a");
  } catch (const char *const &text) {
    const char *const *inner = is_first ? &first->name : &text;
    const char *const *volatile chosen = is_second ? &second->name : inner;
    return *chosen;
  }
  return nullptr;
}

int main(int count, char **) {
  try {
    raise("disk full");
  } catch (const char *const &text) {
    puts(text);
  }
  printf("same %d\n", arrives<int *&>(+numbers, +numbers));

  static Both both;
  static Shared shared;
  printf("base %d %d %d\n", arrives<Second *const &>(&both, &both),
         arrives<Second *>(&both, &both), arrives<Second *>(&shared, &shared));
  printf("null %d %d\n", arrives<int *>(nullptr, nullptr),
         arrives<Second *>(static_cast<Both *>(nullptr), nullptr));
  change_and_rethrow();
  try {
    raise(seven);
  } catch (int (*const &function)()) {
    printf("function %d\n", function());
  }
  Record record = {{}, "b"};
  printf("chosen %s %s\n", choose(&record, !count), choose(&record, count));
  static Record *volatile other = new Record{{}, "c"};
  for (int choice = count - 1; choice < 3; choice++)
    puts(choose_twice(&record, other, choice & 1, choice & 2));
}
