// Lets a program say what it knows of its own fibers, for compare.py.

#pragma once

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

// The optimiser cannot see through this, so a value has to be kept across a
// switch.
static long opaque(long value) {
  __asm__ volatile("" : "+r"(value));
  return value;
}

static volatile double sink;

// Says that fiber `id` is in this function, on this line, with these variables.
#define KNOWN(id, format, ...)                                                 \
  printf("frame %ld %s %d id=%ld " format "\n", id, __func__, __LINE__, id,    \
         __VA_ARGS__)

// Does `call` with that said.
#define AT(call, id, format, ...) (KNOWN(id, format, __VA_ARGS__), call)

// `state` says how it must be listed: as `suspended`, as `unconfirmed`, or, if
// it is `gone`, not at all. One that is `alive` or `stale` may also be
// unconfirmed.
static void declare(long id, const char *state) {
  printf("fiber %ld %s\n", id, state);
}

// The debuggers stop at the signal, and the kernel or qemu dumps the core.
static NOINLINE void stop(void) {
  fflush(stdout);
  abort();
}

// Two frames whose variables are in registers of both kinds, and on the stack.
#define DEFINE_WORK(suspend)                                                   \
  static NOINLINE void inner(long id) {                                        \
    long triple = opaque(3 * id);                                              \
    double half = opaque(id) + 0.5;                                            \
    AT(suspend, id, "triple=%ld half=%g", triple, half);                       \
    sink = opaque(triple) + half + opaque(id);                                 \
  }                                                                            \
  static NOINLINE void outer(long id) {                                        \
    volatile long square = id * id;                                            \
    AT(inner(id), id, "square=%ld", square);                                   \
    sink = square + opaque(id);                                                \
  }
