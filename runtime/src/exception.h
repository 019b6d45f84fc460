// Exception objects and their throws.
#pragma once

#include "abi.h"

#include <atomic>
#include <cstddef>
#include <typeinfo>

namespace wasmlower {

struct Exception;

// One throw of an exception, up to the end of the handler that takes it. A
// rethrow is another, so an object may be in flight more than once.
struct Throw : Flight {
  Exception *exception;
  // The object as the chosen handler sees it.
  void *adjusted;
  // The clause of the exception specification that it broke.
  const uintptr_t *violated;
  Throw *caught_earlier;
};

// What precedes a thrown object in memory.
struct alignas(std::max_align_t) Exception {
  std::atomic<unsigned> owners;
  std::type_info *type;
  // On Wasm a destructor returns its argument.
  void *(*destroy)(void *);
  Throw first_throw;

  static Exception *of(void *object) {
    return static_cast<Exception *>(object) - 1;
  }
  void *object() { return this + 1; }

  // Whether a handler for `handled` takes it. If so, sets `adjusted`.
  bool is_caught_as(const std::type_info *handled, void *&adjusted);
};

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
