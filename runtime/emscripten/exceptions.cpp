// The part of the runtime that C++ programs need.
#pragma redefine_extname __cxa_get_exception_ptr __wasmlower_portable_v1_get_exception_ptr

#include "../src/exception.cpp"
#include "../src/handlers.cpp"
#include "../src/matching.cpp"
#include "../src/memory.cpp"

// Lowered code calls neither of the functions below. Emscripten's own would
// throw in JavaScript, past every lowered handler and destructor.

// Weak, because STANDALONE_WASM always links one of its own, which aborts.
extern "C" [[noreturn, gnu::weak]] void __cxa_throw(void *, void *type,
                                                    void (*)(void *)) {
  const char *const message[] = {
      "code that was not lowered threw an exception of type ",
      static_cast<std::type_info *>(type)->name(),
      "; if that is libc++, build with --use-port=portable.py", nullptr};
  ABI(report)(message);
  ABI(abort)();
}

extern "C" [[noreturn]] void __cxa_rethrow() {
  abort_with("code that was not lowered rethrew an exception");
}
