// Makes --wrap=STANDARD work for a function that lowered code calls as OURS.
//
// wasmlower-ld has wasm-ld wrap the latter. These functions lead from there to
// the user's wrapper, and from that to the runtime. This file is compiled once
// for each name, so that a link needs only the wrappers that it asks for.
#include "abi.h"

#define JOIN(first, second) first##second
#define WRAPPER(name) JOIN(__wrap_, name)
#define REAL(name) JOIN(__real_, name)
#define EXPANDED(name) ABI(name)

#if ARITY == 0
#define PARAMETERS void
#define ARGUMENTS
#elif ARITY == 1
#define PARAMETERS void *a
#define ARGUMENTS a
#elif ARITY == 2
#define PARAMETERS void *a, void *b
#define ARGUMENTS a, b
#else
#define PARAMETERS void *a, void *b, void *c
#define ARGUMENTS a, b, c
#endif

void WRAPPER(STANDARD)(PARAMETERS);
void REAL(EXPANDED(OURS))(PARAMETERS);

void WRAPPER(EXPANDED(OURS))(PARAMETERS) { WRAPPER(STANDARD)(ARGUMENTS); }
void REAL(STANDARD)(PARAMETERS) { REAL(EXPANDED(OURS))(ARGUMENTS); }
