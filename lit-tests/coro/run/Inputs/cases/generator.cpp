// A generator whose loop-carried scalars change between yields.
#include "support.h"

Generator fibonacci(int count, long a, long b) {
  // ENTRY: count=4 a=3 b=7
  probe();
  for (int i = 0; i < count; ++i) {
    co_yield a;
    // EXPECT: count=4 i=0 a=3 b=7
    // AGAIN: count=4 i=1 a=7 b=10
    probe();
    long next = a + b;
    a = b;
    b = next;
  }
}

int main() {
  Generator g = fibonacci(in(4), in(3), in(7));
  while (g.next())
    out(g.value());
}
