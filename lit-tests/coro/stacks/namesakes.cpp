// An expression in an awaiter never takes a global for what hides it there.
// RUN: %support
// RUN: %build -O2 %s -o %t && %console %s %t

#include "support.h"

int counted = -1, fixed = -1, borrowed = -1, hidden = -1, shared = -1;
int inherited = -1, listed = -1, size = -1, unique = 5;

namespace other {
int borrowed = 1;
}

struct Root {
  int shared = in(2);
};
struct Base : virtual Root {
  static inline int inherited = 3;
  enum Kind { listed = 4 } kind = listed;
};

[[gnu::noinline]] Task innermost() {
  co_await Tick{};
  probe();
  co_return 0;
}

namespace shop {
namespace {
int hidden = in(6);
}

struct Till : Base {
  [[gnu::noinline]] Task sell() {
    static int counted = in(7);
    static constexpr int fixed = 8;
    using other::borrowed;
    co_await innermost();
    touch(&counted), touch(&hidden);
    co_return fixed + borrowed + shared + inherited + listed + unique;
  }
};
} // namespace shop

template <int size> [[gnu::noinline]] Task outermost() {
  shop::Till till;
  co_return size + co_await till.sell();
}

int main() { out(outermost<9>().run()); }

// COMMAND: coro-print 1 unique + inherited * 10
// CHECK: {{^}}35
// lldb sees no enumerator of a class, in a real frame either.
// GDB-COMMAND: coro-print 1 listed * 1
// GDB: {{^}}4{{$}}
// COMMAND: coro-print 1 counted
// CHECK: `counted` may mean several things
// COMMAND: coro-print 1 fixed
// CHECK: `fixed` may mean several things
// COMMAND: coro-print 1 borrowed
// CHECK: `borrowed` may mean several things
// COMMAND: coro-print 1 hidden
// CHECK: {{`hidden` may mean several things|^6$}}
// COMMAND: coro-print 1 shared
// CHECK: write `this->shared`
// COMMAND: coro-print 2 size
// CHECK: `size` may mean several things
// COMMAND: coro-print 1 other::borrowed * 10 + ::borrowed + this->shared * 100
// CHECK: {{^}}209
