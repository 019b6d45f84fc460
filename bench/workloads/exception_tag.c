// From LLVM 22 a library defines the tag of C++ exceptions, and Debian's
// compiler-rt has none.
__asm__(".tagtype __cpp_exception i32\n"
        ".globl __cpp_exception\n"
        "__cpp_exception:");
