// Replaces operator new by one that puts a header before each block, and that
// keeps a deleted block untouched until another of its size is wanted.
#include <cstdlib>
#include <new>

namespace {
struct alignas(16) Header {
  std::size_t size;
  Header *next;
};
Header *spare;
} // namespace

void *operator new(std::size_t size) {
  for (Header **link = &spare; *link; link = &(*link)->next)
    if (Header *found = *link; found->size == size) {
      *link = found->next;
      return found + 1;
    }
  return new (std::malloc(sizeof(Header) + size)) Header{size, nullptr} + 1;
}

void operator delete(void *block) noexcept {
  if (!block)
    return;
  Header *header = static_cast<Header *>(block) - 1;
  header->next = spare;
  spare = header;
}

void operator delete(void *block, std::size_t) noexcept {
  operator delete(block);
}
