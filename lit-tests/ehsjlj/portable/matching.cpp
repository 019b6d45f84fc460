// RUN: %agree %s --modes portable-eh | FileCheck %s
#include <cstdio>

struct Left {
  int left = 1;
  virtual ~Left() {}
};
struct Right {
  int right = 2;
};
struct Both : Left, Right {};
struct Shared {
  int shared = 3;
};
struct Upper : virtual Shared {};
struct Lower : virtual Shared {};
struct Diamond : Upper, Lower {};
struct Hidden : private Right {};
struct Again : Right {};
struct Ambiguous : Again, Both {};

// Has a handler of its own run between the match and the start of the catch.
struct Copied {
  int copies = 0;
  Copied() = default;
  Copied(const Copied &other) : copies(other.copies + 1) {
    try {
      throw Both();
    } catch (Right &) {
    }
  }
};
struct Offset : Left, Copied {};

template <typename Caught, typename Thrown, typename Read>
int read(Thrown thrown, Read reader) {
  try {
    try {
      throw thrown;
    } catch (long) {
      return -2;
    }
  } catch (Caught caught) {
    return reader(caught);
  } catch (...) {
    return -1;
  }
}

void function() noexcept {}

int main() {
  static Both both;
  static Diamond diamond;
  static int number = 4;
  static int *pointer = &number;
  auto right = [](const Right &r) { return r.right; };
  auto one = [](auto) { return 1; };

  // CHECK: classes 2 3 -1 -1
  printf("classes %d %d %d %d\n", read<Right &>(both, right),
         read<Shared &>(diamond, [](Shared &s) { return s.shared; }),
         read<Right &>(Hidden(), right), read<Right &>(Ambiguous(), right));
  // CHECK: pointers 2 3 1 1
  printf("pointers %d %d %d %d\n",
         read<Right *>(&both, [](Right *r) { return r->right; }),
         read<const Shared *>(&diamond, [](auto *s) { return s->shared; }),
         read<void *>(&number, [](void *p) { return p == &number; }),
         read<Right *>((Both *)nullptr, [](Right *r) { return !r; }));
  // CHECK: qualifiers 4 -1 -1
  printf("qualifiers %d %d %d\n",
         read<const int *const *>(&pointer, [](auto p) { return **p; }),
         read<const int **>(&pointer, one),
         read<int *>((const int *)&number, one));
  // CHECK: others 1 2 1 -1
  printf("others %d %d %d %d\n",
         read<Right *>(nullptr, [](Right *r) { return !r; }),
         read<int Right::*>(&Right::right, [](auto m) { return both.*m; }),
         read<void (*)()>(&function, one), read<unsigned>(1, one));
  // CHECK: by value 2
  printf("by value %d\n",
         read<Copied>(Offset(), [](Copied &c) { return c.copies; }));
}
