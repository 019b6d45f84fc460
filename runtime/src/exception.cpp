// Allocates, throws, catches and frees exceptions, as the Itanium C++ ABI
// specifies.
#include "exception.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <utility>

using namespace wasmlower;

namespace {

thread_local ExceptionGlobals globals;
// The top of the latest stack of caught exceptions that has been set aside, and
// how many of those there are.
thread_local Throw *hidden;
thread_local uint16_t hidden_count;

// What the caller of the host keeps meanwhile, in one Wasm local.
struct Outer {
  Throw *innermost_caught;
  uint16_t in_flight, hidden_count;
};

using Allocation =
    std::unique_ptr<void, decltype([](void *memory) { deallocate(memory); })>;

// A throw of an object that has been thrown before. Clang's code reads a thrown
// pointer from just behind the Throw, so the object's first word is copied
// there.
struct LaterThrow {
  Throw thrown;
  void *copy_of_object;
};

void terminate_with(Flight *flight) {
  __cxa_begin_catch(flight);
  std::terminate();
}

Throw *new_throw(Exception *exception, void *memory) {
  std::type_info *const type = exception->type();
  const auto destroy = exception->first_throw.destroy;
  auto *thrown = new (memory) Throw;
  thrown->type = type;
  thrown->destroy = destroy;
  thrown->exception = exception;
  thrown->terminate = terminate_with;
  thrown->has_handler = find_handler;
  return thrown;
}

void delete_throw(Throw *thrown) {
  if (thrown != &thrown->exception->first_throw)
    deallocate(thrown);
}

[[noreturn]] void launch(Throw *thrown) {
  thrown->adjusted = thrown->exception->object();
  thrown->is_in_flight = true;
  thrown->awaited_by = nullptr;
  thrown->awaited_as = nullptr;
  thrown->exception->owners++;
  globals.in_flight++;
  ABI(unwind)(reinterpret_cast<uintptr_t>(static_cast<Flight *>(thrown)));
  __builtin_unreachable();
}

[[noreturn]] void throw_again(Exception *exception) {
  auto *later = static_cast<LaterThrow *>(allocate(sizeof(LaterThrow)));
  std::memcpy(&later->copy_of_object, exception->object(), sizeof(void *));
  launch(new_throw(exception, &later->thrown));
}

void release(Exception *exception) {
  if (--exception->owners > 0)
    return;
  // The destructor may throw.
  const Allocation memory(exception);
  if (const auto destroy = exception->first_throw.destroy) {
    open_export();
    destroy(exception->object());
  }
}

// Frees a stack of exceptions whose handlers a trap has ended. A trap runs no
// destructors, and so neither does this.
[[gnu::noinline]] void abandon(Throw *thrown) {
  while (thrown) {
    Exception *exception = thrown->exception;
    const unsigned shares = thrown->running_handlers + thrown->is_in_flight;
    delete_throw(std::exchange(thrown, thrown->caught_earlier));
    if ((exception->owners -= shares) == 0)
      deallocate(exception);
  }
}

} // namespace

Exception *wasmlower::current_exception() {
  Throw *caught = globals.innermost_caught;
  if (!caught && hidden && !hidden->may_have_ended)
    caught = hidden;
  return caught ? caught->exception : nullptr;
}

extern "C" {

void *__cxa_allocate_exception(size_t size) noexcept {
  void *memory = allocate(sizeof(Exception) + std::max(size, sizeof(void *)));
  return (new (memory) Exception)->object();
}

void __cxa_free_exception(void *object) noexcept {
  deallocate(Exception::of(object));
}

__cxxabiv1::__cxa_exception *
__cxa_init_primary_exception(void *object, std::type_info *type,
                             void *(*destroy)(void *)) noexcept {
  Exception *exception = Exception::of(object);
  exception->first_throw.type = type;
  exception->first_throw.destroy = destroy;
  exception->site = reinterpret_cast<const ThrowSite *>(ABI(throw_site));
  ABI(throw_site) = 0;
#ifndef FOR_EMSCRIPTEN
  exception->library_caller =
      reinterpret_cast<const char *>(ABI(library_caller));
  ABI(library_caller) = 0;
#endif
  return reinterpret_cast<__cxxabiv1::__cxa_exception *>(
      &exception->first_throw);
}

void ABI(throw)(void *object, std::type_info *type, void *(*destroy)(void *)) {
  __cxa_init_primary_exception(object, type, destroy);
  Exception *exception = Exception::of(object);
  launch(new_throw(exception, &exception->first_throw));
}

void ABI(rethrow)() {
  Throw *caught = globals.innermost_caught;
  Exception *exception = current_exception();
  if (!exception)
    std::terminate();
  // The handler may be beyond the host. And a destructor may rethrow what its
  // handler is already rethrowing.
  if (!caught || caught->is_in_flight)
    throw_again(exception);
  launch(caught);
}

void *__cxa_get_exception_ptr(void *flight) noexcept {
  return as_throw(flight)->adjusted;
}

void *__cxa_begin_catch(void *flight) noexcept {
  Throw *thrown = as_throw(flight);
  if (thrown->running_handlers++ == 0)
    thrown->caught_earlier = std::exchange(globals.innermost_caught, thrown);
  thrown->is_in_flight = false;
  globals.in_flight--;
  return thrown->adjusted;
}

void __cxa_end_catch() {
  Throw *thrown = globals.innermost_caught;
  Exception *exception = thrown->exception;
  if (--thrown->running_handlers == 0) {
    globals.innermost_caught = thrown->caught_earlier;
    if (!thrown->is_in_flight)
      delete_throw(thrown);
  }
  release(exception);
}

// For when no call is running.
void ABI(abandon_exceptions)() noexcept {
  abandon(std::exchange(globals, {}).innermost_caught);
  while (hidden)
    abandon(std::exchange(hidden, hidden->hidden_earlier));
  hidden_count = 0;
}

// wasmlower-ld puts each call of the host between these two, so that what a
// trap leaves of a call from the host can be told from the rest.

[[gnu::used]] uint64_t __wasmlower_host_hide_exceptions() noexcept {
  const auto [top, in_flight] = std::exchange(globals, {});
  const Outer outer{top, static_cast<uint16_t>(in_flight), hidden_count};
  if (top) {
    top->hidden_earlier = std::exchange(hidden, top);
    top->may_have_ended = false;
    hidden_count++;
  }
  return std::bit_cast<uint64_t>(outer);
}

[[gnu::used]] void
__wasmlower_host_restore_exceptions(uint64_t state) noexcept {
  const auto [top, in_flight, count_before] = std::bit_cast<Outer>(state);
  for (Throw **link = &hidden; top && *link; link = &(*link)->hidden_earlier)
    if (*link == top) {
      *link = top->hidden_earlier;
      hidden_count--;
      break;
    }
  // Any later one is of a call that a trap has ended, or that the host has
  // suspended. In the second case it must not be freed.
  if (hidden && hidden_count != count_before)
    hidden->may_have_ended = true;
  abandon(std::exchange(globals, {top, in_flight}).innermost_caught);
}

// A trap has ended the latest call from the host. Unless the host caught it, it
// has ended the one before too.
[[gnu::used]] void __wasmlower_host_abandon_exceptions() noexcept {
  abandon(std::exchange(globals, {}).innermost_caught);
  if (hidden)
    hidden->may_have_ended = true;
}

ExceptionGlobals *__cxa_get_globals() noexcept { return &globals; }
ExceptionGlobals *__cxa_get_globals_fast() noexcept { return &globals; }

unsigned __cxa_uncaught_exceptions() noexcept { return globals.in_flight; }
bool __cxa_uncaught_exception() noexcept { return globals.in_flight > 0; }

std::type_info *__cxa_current_exception_type() {
  Exception *exception = current_exception();
  return exception ? exception->type() : nullptr;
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
  Exception *exception = current_exception();
  void *object = exception ? exception->object() : nullptr;
  __cxa_increment_exception_refcount(object);
  return object;
}

void __cxa_rethrow_primary_exception(void *object) {
  if (object)
    throw_again(Exception::of(object));
}

// The plugin redirects two of libc++'s functions to these, because libc++ may
// not have been lowered.

void ABI(rethrow_exception)(std::exception_ptr pointer) {
  __cxa_rethrow_primary_exception(*reinterpret_cast<void **>(&pointer));
  std::terminate();
}

void ABI(rethrow_nested)(const std::nested_exception *nested) {
  ABI(rethrow_exception)(nested->nested_ptr());
}
}
