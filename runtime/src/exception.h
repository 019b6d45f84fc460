// The data structures for exception objects, and for each throw of one.
#pragma once

#include "abi.h"

#include <atomic>
#include <cstddef>
#include <typeinfo>

namespace wasmlower {
struct Exception;

// Crash reporters read the header that the Itanium ABI puts before a thrown
// object. The members that it gives a meaning are where libc++abi has them.
struct ThrowState {
  std::type_info *type;
  // On Wasm a destructor returns its argument.
  void *(*destroy)(void *);
  void (*unused_handlers[2])() = {};
  // The next entry on the stack of caught exceptions.
  Throw *caught_earlier = nullptr;
  // This exceeds 1 if a `throw;` is caught inside the handler that ran it.
  unsigned running_handlers = 0;

  bool is_in_flight = false;
  // Whether a trap may have ended the handler, while this was set aside.
  bool may_have_ended;
  Exception *exception;
  // The clause of the exception specification that the exception violated.
  const uintptr_t *violated = nullptr;
  // If this is the top of a stack of caught exceptions that is set aside while
  // the host runs, the top of the one that was set aside before it.
  Throw *hidden_earlier;

  // The object as the chosen handler sees it.
  void *adjusted = nullptr;
};

// To bind a reference to a thrown pointer, clang looks for it 32 bytes past the
// landing pad's pointer, as if that were an `_Unwind_Exception`.
struct alignas(16) UnwindHeader : Flight {
  // The result of the last search of the handler lists: the list and the type
  // that matched, and the object as that type.
  const Handlers *awaited_by = nullptr;
  const std::type_info *awaited_as = nullptr;
  void *awaited_object = nullptr;
};
static_assert(sizeof(UnwindHeader) == 32);
} // namespace wasmlower

// One throw of an exception, which lasts until the last handler that catches it
// ends. An exception object that is in flight more than once has several.
struct Throw : wasmlower::ThrowState, wasmlower::UnwindHeader {};
static_assert(sizeof(Throw) == 80);

namespace wasmlower {

struct ExceptionState {
  std::atomic<unsigned> owners;
  // Each is null if the file in question did not record it.
  const ThrowSite *site;
  const char *library_caller;
};

// What precedes a thrown object in memory.
struct alignas(std::max_align_t) Exception : ExceptionState {
  // Last, so that the object follows its header. This has the object's type and
  // destructor even before any throw.
  union {
    Throw first_throw;
  };

  // Leaves `first_throw` uninitialised, because the throw constructs it.
  Exception() {}

  static Exception *of(void *object) {
    return static_cast<Exception *>(object) - 1;
  }
  void *object() { return this + 1; }
  std::type_info *type() const { return first_throw.type; }

  // Whether a handler for the type `handled` catches this exception. If so,
  // sets `adjusted` to the object as that handler sees it.
  bool is_caught_as(const std::type_info *handled, void *&adjusted);
};

inline Throw *as_throw(void *flight) {
  return static_cast<Throw *>(static_cast<Flight *>(flight));
}

// Serves as `Flight::has_handler`.
int find_handler(Flight *flight, uintptr_t active);

// The exception of the innermost running handler, or null. That handler may
// have called the host.
Exception *current_exception();

// Never returns null. When the heap is full it uses a static reserve, so that
// `bad_alloc` can still be thrown.
void *allocate(size_t size);
void deallocate(void *memory);

} // namespace wasmlower

extern "C" {
void *__cxa_begin_catch(void *flight) noexcept;
void __cxa_end_catch();
}

namespace std {
[[noreturn]] void unexpected();
}
