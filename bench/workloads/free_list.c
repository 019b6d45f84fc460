// An allocator's fast path: a thread-local free list, used between opaque
// calls. Built once per variant, with RUN as the name of its entry point.
#include <stdlib.h>

typedef struct Node {
  struct Node *next;
} Node;
typedef struct {
  Node *free;
  unsigned long taken;
} Cache;
static __thread Cache cache;

#ifdef HAND_WRITTEN
// What fiber users write today.
__attribute__((noinline)) static Cache *mine(void) {
  Cache *address = &cache;
  __asm__ volatile("" : "+r"(address));
  return address;
}
#else
static Cache *mine(void) { return &cache; }
#endif

static Node *take(void) {
  Cache *own = mine();
  Node *node = own->free;
  if (!node)
    return malloc(64);
  own->free = node->next;
  own->taken++;
  return node;
}

static void give(Node *node) {
  Cache *own = mine();
  node->next = own->free;
  own->free = node;
}

void use(void *memory);

unsigned long RUN(long count) {
  unsigned long before = mine()->taken;
  while (count--) {
    Node *node = take();
    use(node);
    give(node);
  }
  return mine()->taken - before;
}
