// Decoder-style C: setjmp once, then a hot loop of small calls, direct and
// through pointers. Mode 0 never fails; mode 1 fails with longjmp early in
// every image.
#include "bench.h"
#include <setjmp.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))
typedef struct Reader {
  jmp_buf escape;
  unsigned state, left, crc;
  unsigned (*fetch)(struct Reader *);
  void (*emit)(struct Reader *, unsigned);
} Reader;
extern unsigned mix_elsewhere(unsigned a, unsigned b);
NOINLINE void fail(Reader *r, int code) { longjmp(r->escape, code); }
NOINLINE unsigned fetch_word(Reader *r) {
  if (r->left-- == 0)
    fail(r, 2);
  return r->state = r->state * 1664525u + 1013904223u;
}
NOINLINE void emit_word(Reader *r, unsigned v) {
  r->crc = (r->crc << 5 | r->crc >> 27) ^ v;
}
NOINLINE unsigned predict(unsigned a, unsigned b, unsigned c) {
  unsigned out = 0;
  for (int i = 0; i < 4; i++, a >>= 8, b >>= 8, c >>= 8)
    out = out << 8 | (((a & 255) + (b & 255) - (c & 255)) & 255);
  return out;
}
NOINLINE unsigned check_tag(Reader *r, unsigned v) {
  if (v == 0 && r->state == 1)
    fail(r, 3);
  return v >> 1;
}
NOINLINE void prepare(Reader *r, unsigned seed, unsigned budget) {
  r->state = seed;
  r->left = budget;
  r->crc = 0;
  r->fetch = fetch_word;
  r->emit = emit_word;
}
NOINLINE unsigned decode(Reader *r, unsigned seed, unsigned budget, int words) {
  unsigned prev = 0, up = 0;
  prepare(r, seed, budget);
  for (int i = 0; i < words / 16; i++)
    r->emit(r, mix_elsewhere(i, seed)); /* before the setjmp */
  if (setjmp(r->escape))
    return r->crc + 1;
  for (int i = 0; i < words; i++) {
    unsigned v = check_tag(r, r->fetch(r));
    unsigned p = predict(v, prev, up);
    up = prev;
    prev = mix_elsewhere(p, i);
    r->emit(r, prev);
  }
  return r->crc;
}
unsigned bench(int mode, int size) {
  Reader r;
  unsigned sum = 0;
  for (int i = 0; i < size; i++)
    sum =
        sum * 31 + (mode ? decode(&r, i, 2, 8) : decode(&r, i, 1u << 30, 4096));
  return sum;
}
