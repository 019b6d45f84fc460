// Exception objects and their throws.
#pragma once

#include "abi.h"

#include <atomic>
#include <cstddef>
#include <typeinfo>

namespace wasmlower {
struct Exception;

struct ThrowState {
  Exception *exception;
  // The object as the chosen handler sees it.
  void *adjusted = nullptr;
  // The clause of the exception specification that it broke.
  const uintptr_t *violated = nullptr;
  Throw *caught_earlier = nullptr;
  // More than one has it where `throw;` is caught within its own handler.
  unsigned running_handlers = 0;
  bool is_in_flight = false;

  // What the last search for a handler found.
  const Handlers *awaited_by = nullptr;
  const std::type_info *awaited_as = nullptr;
  void *awaited_object = nullptr;
};

// To bind a reference to a thrown pointer, clang looks for it this far past the
// landing pad's pointer, as if that were an `_Unwind_Exception`.
struct alignas(16) UnwindHeader : Flight {
  char unused[32 - sizeof(Flight)];
};
} // namespace wasmlower

// One throw of an exception, up to the end of the last handler that takes it.
// An object may be in flight more than once, and then has several.
struct Throw : wasmlower::ThrowState, wasmlower::UnwindHeader {};

namespace wasmlower {

struct ExceptionState {
  std::atomic<unsigned> owners;
  std::type_info *type;
  // On Wasm a destructor returns its argument.
  void *(*destroy)(void *);
  // Null if the file that threw it did not say.
  const ThrowSite *site;
};

// What precedes a thrown object in memory.
struct alignas(std::max_align_t) Exception : ExceptionState {
  // Last, so that the object follows its header.
  union {
    Throw first_throw;
  };

  // The throw sets `first_throw` up.
  Exception() {}

  static Exception *of(void *object) {
    return static_cast<Exception *>(object) - 1;
  }
  void *object() { return this + 1; }

  // Whether a handler for `handled` takes it. If so, sets `adjusted`.
  bool is_caught_as(const std::type_info *handled, void *&adjusted);
};

inline Throw *as_throw(void *flight) {
  return static_cast<Throw *>(static_cast<Flight *>(flight));
}

// Serves as `Flight::has_handler`.
int find_handler(Flight *flight, uintptr_t takers);

// That of the innermost running handler, or null.
Exception *current_exception();

// Never null: a reserve serves when the heap is full, as for `bad_alloc`.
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
