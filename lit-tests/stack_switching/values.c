// Whatever a frame holds is there again after a switch, wherever that happens.
// RUN: %agree %s --modes portable-fibers | FileCheck %s
// RUN: %agree %s --modes portable-fibers --at-link --levels 2
// RUN: %agree %s --modes portable-fibers --levels 2 \
// RUN:   --our-flags='-msimd128 -mtail-call -mmultivalue'
// CHECK: 2 done
#include "Inputs/turns.h"

#include <stdarg.h>

#define APART __attribute__((noinline)) static
#define PASSING(Type, name)                                                    \
  APART Type name(Type value) { return pass(), value + value; }

typedef int Lanes __attribute__((vector_size(16)));
PASSING(int, twice)
PASSING(long long, twice_wide)
PASSING(float, twice_float)
PASSING(double, twice_double)
PASSING(Lanes, twice_lanes)

APART int in_tail_position(int value) { return twice(value + 1); }

APART double average(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += twice_double(va_arg(list, double));
  va_end(list);
  return sum / count;
}

// Each loop holds a call, and a later loop follows one that holds none.
APART unsigned nested(unsigned n) {
  unsigned hash = n;
  for (unsigned i = 0; i < n + 2; i++) {
    for (unsigned j = 0; j < i; j++) {
      switch ((i + j) % 3) {
      case 0:
        for (unsigned k = 0; k < j; k++)
          hash = hash * 31 + twice(k);
        break;
      case 1:
        hash ^= twice(j) * twice(i);
        continue;
      }
      hash += j;
    }
    hash += twice(hash % 7);
  }
  return hash;
}

APART int descend(int depth) {
  char bytes[depth + 1];
  memset(bytes, depth, sizeof bytes);
  const int below = depth ? descend(depth - 1) : 0;
  return below + twice(bytes[depth]) + bytes[0];
}

static int compare(const void *left, const void *right) {
  return twice(*(const int *)left) - twice(*(const int *)right);
}

static void play(int id) {
  const long long wide = (1LL << 40) + id;
  const float small = id + 0.25f;
  const Lanes lanes = twice_lanes((Lanes){id, 1, 2, 3});
  printf("%lld %g %d\n", wide + twice_wide(wide), small * twice_float(small),
         (lanes + twice_lanes(lanes))[3] + in_tail_position(lanes[0]));
  printf("%g\n", average(3, 1.0, 2.5, (double)id));
  printf("%u\n", nested(id + 3));
  printf("%d\n", descend(20 * id));
  int items[] = {4 - id, 3, id, 1};
  qsort(items, 4, sizeof id, compare);
  printf("%d%d%d%d\n%d done\n", items[0], items[1], items[2], items[3], id);
}

int main(void) { take_turns(play); }
