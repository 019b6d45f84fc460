// The life of an exception, in the interface of the Itanium C++ ABI.
#include "exception.h"

#include <exception>
#include <memory>
#include <new>

using namespace wasmlower;

namespace {

Throw *PER_THREAD innermost_caught;
PER_THREAD unsigned in_flight;

using Allocation =
    std::unique_ptr<void, decltype([](void *memory) { deallocate(memory); })>;

void terminate_with(Flight *flight) {
  __cxa_begin_catch(flight);
  std::terminate();
}

[[noreturn]] void launch(Exception *exception, void *memory) {
  auto *thrown = new (memory) Throw{
      {terminate_with, 0}, exception, exception->object(), nullptr, nullptr};
  exception->owners++;
  in_flight++;
  ABI(unwind)(reinterpret_cast<uintptr_t>(thrown));
  __builtin_unreachable();
}

[[noreturn]] void throw_again(Exception *exception) {
  launch(exception, allocate(sizeof(Throw)));
}

void release(Exception *exception) {
  if (--exception->owners > 0)
    return;
  // The destructor may throw.
  const Allocation memory(exception);
  if (exception->destroy)
    exception->destroy(exception->object());
}

} // namespace

Exception *wasmlower::current_exception() {
  return innermost_caught ? innermost_caught->exception : nullptr;
}

extern "C" {

void *__cxa_allocate_exception(size_t size) noexcept {
  return (new (allocate(sizeof(Exception) + size)) Exception)->object();
}

void __cxa_free_exception(void *object) noexcept {
  deallocate(Exception::of(object));
}

__cxxabiv1::__cxa_exception *
__cxa_init_primary_exception(void *object, std::type_info *type,
                             void *(*destroy)(void *)) noexcept {
  Exception *exception = Exception::of(object);
  exception->type = type;
  exception->destroy = destroy;
  return reinterpret_cast<__cxxabiv1::__cxa_exception *>(exception);
}

void ABI(throw)(void *object, std::type_info *type, void *(*destroy)(void *)) {
  __cxa_init_primary_exception(object, type, destroy);
  launch(Exception::of(object), &Exception::of(object)->first_throw);
}

void ABI(rethrow)() {
  if (!innermost_caught)
    std::terminate();
  throw_again(current_exception());
}

void *__cxa_get_exception_ptr(void *flight) noexcept {
  return static_cast<Throw *>(flight)->adjusted;
}

void *__cxa_begin_catch(void *flight) noexcept {
  auto *thrown = static_cast<Throw *>(flight);
  thrown->caught_earlier = innermost_caught;
  innermost_caught = thrown;
  in_flight--;
  return thrown->adjusted;
}

void __cxa_end_catch() {
  Throw *thrown = innermost_caught;
  Exception *exception = thrown->exception;
  innermost_caught = thrown->caught_earlier;
  if (thrown != &exception->first_throw)
    deallocate(thrown);
  release(exception);
}

unsigned __cxa_uncaught_exceptions() noexcept { return in_flight; }
bool __cxa_uncaught_exception() noexcept { return in_flight > 0; }

std::type_info *__cxa_current_exception_type() {
  return innermost_caught ? current_exception()->type : nullptr;
}

// libc++ builds `exception_ptr`, which holds an object's address, on these.

void __cxa_increment_exception_refcount(void *object) noexcept {
  if (object)
    Exception::of(object)->owners++;
}

void __cxa_decrement_exception_refcount(void *object) noexcept {
  if (object)
    release(Exception::of(object));
}

void *__cxa_current_primary_exception() noexcept {
  void *object = innermost_caught ? current_exception()->object() : nullptr;
  __cxa_increment_exception_refcount(object);
  return object;
}

void __cxa_rethrow_primary_exception(void *object) {
  if (object)
    throw_again(Exception::of(object));
}

// The plugin sends two of libc++'s functions here, as it may not be lowered.

void ABI(rethrow_exception)(std::exception_ptr pointer) {
  __cxa_rethrow_primary_exception(*reinterpret_cast<void **>(&pointer));
  std::terminate();
}

void ABI(rethrow_nested)(const std::nested_exception *nested) {
  ABI(rethrow_exception)(nested->nested_ptr());
}
}
