// Fails the link of a program that mixes mechanisms.
//
// Any object that unwinds another way needs one of the symbols below, and so
// makes the linker load this file. The symbol with the long name is then
// defined twice, which is an error even with --allow-undefined or
// --gc-sections.
#include "abi.h"

const char wasmlower_portable_cannot_link_with_objects_that_unwind_another_way =
    0;

// This reference makes the linker load unwind.c, which has the other
// definition.
void (*const ABI(conflict))(uintptr_t) = ABI(unwind);

// Objects that were not lowered at all.
int setjmp(void *) { return 0; }
int _setjmp(void *) { return 0; }
int sigsetjmp(void *, int) { return 0; }
void siglongjmp(void *, int) {}
void longjmp(void *, int) {}
void _longjmp(void *, int) {}
void __cxa_throw(void *, void *, void *) {}
void __cxa_rethrow(void) {}

// `js`
uintptr_t __THREW__;
void emscripten_longjmp(uintptr_t, int) {}

// `wasm`
void __wasm_setjmp(void *, int, void *) {}
void __wasm_longjmp(void *, int) {}
#if __clang_major__ >= 22
__asm__(".tagtype __cpp_exception i32\n"
        ".globl __cpp_exception\n"
        "__cpp_exception:");
#endif
