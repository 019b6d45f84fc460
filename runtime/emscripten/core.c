// The part of the runtime that C programs need too.
#include "../src/entry.c"
#include "../src/report.c"
#include "../src/unwind.c"

// An object that uses setjmp or longjmp in another way calls one of these.
// Defining them as data makes that link fail, with that object's name.
const char emscripten_longjmp = 0, __wasm_longjmp = 0, __wasm_setjmp = 0;

const char wasmlower_portable_needs_a_static_link = 0;
