// The part of the runtime that C++ programs need.
#pragma redefine_extname __cxa_get_exception_ptr __wasmlower_portable_v1_get_exception_ptr

#include "../src/exception.cpp"
#include "../src/handlers.cpp"
#include "../src/matching.cpp"
#include "../src/memory.cpp"
