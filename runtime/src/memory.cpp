// Memory for exceptions.
#include "exception.h"

#include <cstdlib>
#include <exception>

namespace {

struct Reserve {
  alignas(std::max_align_t) char bytes[sizeof(wasmlower::Exception) + 192];
  std::atomic<bool> is_taken;
};

Reserve reserves[16];

// An unlowered-frame barrier, which stops a longjmp out of the program's own
// `malloc` or `free`. It is needed because lowered code has no check after
// __cxa_allocate_exception and similar functions.
class Barrier {
  alignas(HANDLER_FLAGS + 1) static constexpr char NAME[] = "throw";
  const uintptr_t outer = ABI(takers);

public:
  Barrier() { ABI(takers) = reinterpret_cast<uintptr_t>(NAME); }
  ~Barrier() { ABI(takers) = outer; }
};

bool take(Reserve &reserve, size_t size) {
  return size <= sizeof reserve.bytes && !reserve.is_taken.exchange(true);
}

void *from_heap(size_t size) {
#ifdef FOR_EMSCRIPTEN
  // Its malloc aligns to only 8 bytes, and clang expects more of an exception.
  constexpr size_t ALIGNMENT = alignof(wasmlower::Exception);
  return std::aligned_alloc(ALIGNMENT, __builtin_align_up(size, ALIGNMENT));
#else
  return std::malloc(size);
#endif
}

[[gnu::noinline]] void *allocate_slowly(size_t size) {
  const Barrier barrier;
  if (void *memory = from_heap(size))
    return memory;
  for (Reserve &reserve : reserves)
    if (take(reserve, size))
      return reserve.bytes;
  const char *const message[] = {"no memory for an exception", nullptr};
  ABI(report)(message);
  std::terminate();
}

} // namespace

// Most programs have one exception at a time, which then needs no `malloc`.
void *wasmlower::allocate(size_t size) {
  return take(reserves[0], size) ? reserves[0].bytes : allocate_slowly(size);
}

void wasmlower::deallocate(void *memory) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(memory) -
                           reinterpret_cast<uintptr_t>(reserves);
  if (offset < sizeof reserves) {
    reserves[offset / sizeof(Reserve)].is_taken = false;
    return;
  }
  const Barrier barrier;
  std::free(memory);
}
