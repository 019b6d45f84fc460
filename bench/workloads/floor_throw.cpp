// The least that lets a program that throws be linked.
#include <exception>
#include <new>

extern "C" {
unsigned __cxa_uncaught_exceptions() noexcept { return 0; }
void __cxa_rethrow() { __builtin_trap(); }
void *__cxa_allocate_exception(size_t) noexcept { __builtin_trap(); }
void __cxa_throw(void *, std::type_info *, void *(*)(void *)) {
  __builtin_trap();
}
}

void std::terminate() noexcept { __builtin_trap(); }
std::new_handler std::get_new_handler() noexcept { return nullptr; }
