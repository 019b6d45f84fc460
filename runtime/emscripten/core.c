// The part of the runtime that C programs need too.
#include "../src/trap.c"

#include "../src/entry.c"
#include "../src/frame_check.c"
#include "../src/report.c"
#include "../src/unwind.c"

// An object that uses setjmp or longjmp in another way calls one of these.
// Defining them as data makes that link fail, with that object's name.
const char emscripten_longjmp = 0, __wasm_longjmp = 0, __wasm_setjmp = 0;

const char wasmlower_portable_needs_a_static_link = 0;

// Lowered code calls neither of the functions below. Emscripten's own would
// throw in JavaScript, past every lowered handler and destructor. They cannot
// be in exceptions.cpp, whose own throws would then call them.

struct TypeInfo {
  const void *table;
  const char *name;
};

// Weak, because STANDALONE_WASM always links one of its own, which aborts.
__attribute__((weak)) void __cxa_throw(void *, const struct TypeInfo *type,
                                       void *) {
  ABI(report)((const char *const[]){
      "code that was not lowered threw an exception of type ", type->name,
      "; if that is libc++, build with --use-port=portable.py", 0});
  ABI(abort)();
}

void __cxa_rethrow(void) {
  ABI(report)((const char *const[]){
      "code that was not lowered rethrew an exception", 0});
  ABI(abort)();
}
