// Calls that share one wrapper still reach their own handlers, with the values
// of the moment.
// RUN: %agree %s --levels 1,2,s,z | FileCheck %s
// RUN: %agree %s --modes js-eh --levels 2 --wasm-flags=-g
// RUN: %emcc -O2 -fexceptions -Rpass=wasm-lower %s -o %t.o 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK-COUNT-5: one wrapper guards
#include <csetjmp>
#include <cstdio>
#include <cstring>

#define OPAQUE __attribute__((noinline))

static int calls_left;
static bool jumps;
static jmp_buf escape;
static unsigned trace;

static void note(double value) { trace = trace * 31 + unsigned(value * 4); }

OPAQUE int step(int value) {
  if (calls_left-- != 0)
    return value * 3 % 17;
  if (jumps)
    longjmp(escape, 1);
  if (value & 1)
    throw value;
  throw 0.25 * value;
}

struct Noted {
  int value;
  ~Noted() { note(value); }
};

// The handlers go back into both loops.
OPAQUE void loops(int count) {
  long long wide = 1;
  double real = 0.5;
  for (int i = 0; i < count; i++) {
    try {
      for (int j = 0; j < count; j++) {
        try {
          wide = wide * 3 + step(i + j);
          real += step(j);
        } catch (int thrown) {
          note(thrown + wide % 100 + real + j);
          if (thrown == 3)
            break;
        }
      }
    } catch (double thrown) {
      wide -= i;
      note(thrown + real);
    }
  }
  note(wide % 1000 + real);
}

// An exception from the call in the middle is not for either handler.
OPAQUE void gap(int value) {
  for (int i = 0; i < 2; i++) {
    try {
      value += step(value) + step(1);
    } catch (...) {
      note(100 + value);
    }
    value += step(value);
    Noted noted{value};
    noted.value += step(step(value));
  }
}

OPAQUE int exits(int value, char a, float b, long long c, int d, int e) {
  Noted noted{value};
  for (;; noted.value++) {
    value = step(value + a + d);
    if (value == 5)
      return e;
    if (step(value) > 12)
      break;
    if (noted.value > 8)
      return int(b + c);
  }
  return value;
}

// Most paths make no call, so each loop has a region of its own.
OPAQUE void branches(int value) {
  Noted noted{0};
  if (__builtin_expect_with_probability(value > 2, 1, 0.05))
    for (int i = 0; i != value; i = step(i) > 99 ? 0 : i + 1)
      noted.value += step(i);
  note(noted.value);
  if (__builtin_expect_with_probability(value & 1, 1, 0.05))
    for (int i = 0; i != value; i = step(i) > 99 ? 0 : i + 1)
      noted.value ^= step(i);
}

int main() {
  for (int run = 0; run < 240; run++) {
    calls_left = run % 40;
    const int value = run / 40 + 1;
    try {
      loops(3 - value % 2), gap(value), branches(value);
      note(exits(value, 'a', 1.5f, 7, 2, 9));
    } catch (int thrown) {
      note(thrown);
    } catch (double thrown) {
      note(thrown);
    }
  }
  // CHECK: trace {{[0-9]+}}
  printf("trace %u\n", trace);

  jumps = true, calls_left = 4;
  if (!setjmp(escape))
    loops(3);
  // CHECK: jumped with -1
  printf("jumped with %d\n", calls_left);
}
