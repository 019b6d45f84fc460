// What traced code keeps of each coroutine. Stored objects share these layouts,
// so a change needs new names. docs/async-trace.md describes the design.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t word;

// The values of `Kind` in crates/passes/src/analysis/suspend.rs.
enum suspend_kind { AWAIT, INITIAL, YIELD };
// The kind has this added if the awaiter is not a temporary.
enum { IS_NAMED = 4 };
enum { KIND_BITS = 3, AWAITER_SIZE_BITS = 14 };

// Lies on the stack, and holds `frame + MARK` while that coroutine runs. The
// compiler may keep that sum in a register, which a later function saves where
// the slot was. But it never saves one at an odd address.
struct [[gnu::packed]] slot {
  char unused;
  word contents;
};
enum { MARK = 0x5a3c6e19 };

// Follows the promise in a coroutine's frame.
struct record {
  // Where the coroutine is suspended, or 0 if it is running or has finished.
  word site;
  // On the stack of the thread that resumed it last.
  volatile struct slot *slot;
  // From the low bits: the kind of that suspend, the awaiter's size in words,
  // and its distance from the frame. All are usually constant, so this costs
  // one store.
  word awaiter;
  uint16_t *entry;
  uint32_t frame_size;
  // How many of the words before this record are copies of its parameters.
  uint32_t parameter_words;
};

// The map of live frames has an entry for each word of memory. That is 0,
// unless a frame starts there, and then the distance to its record in words.
// Threads never share an entry, so they need no lock. A leaf is made for a
// region of memory when the first frame lies in it, and is never freed.
enum {
  REGION_SHIFT = 22,
  ENTRIES = (1 << REGION_SHIFT) / sizeof(word),
  BUCKETS = 4096
};

struct leaf {
  struct leaf *next;
  word region;
  uint16_t entries[ENTRIES];
};

struct map {
  struct leaf *buckets[BUCKETS];
};

// Each executable or shared library has its own pointer to the one map of the
// process.
extern struct map *the_map __asm__("__wasmlower_async_v1_map");
// Sets `the_map`, unless memory has run out. This takes the dynamic loader's
// lock.
void join_map(void) __asm__("__wasmlower_async_v1_join_map");
uint16_t *make_entry(word frame) __asm__("__wasmlower_async_v1_make_entry");

// A shorter way to the leaves that this executable or library uses. Each place
// is filled once.
enum { SHORTCUTS = 1024 };
extern struct shortcuts {
  // One more than the region, so that none is 0.
  word keys[SHORTCUTS];
  // Where the entry for address 0 would be.
  word origins[SHORTCUTS];
} shortcuts __asm__("__wasmlower_async_v1_shortcuts");

#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

static inline struct leaf **bucket_for(struct map *map, word address) {
  return &map->buckets[(address >> REGION_SHIFT) % BUCKETS];
}

static inline uint16_t *entry_in(struct leaf *leaf, word address) {
  return &leaf->entries[address / sizeof(word) % ENTRIES];
}

// Null if no frame has ever been near.
static inline uint16_t *find_entry(word address) {
  struct map *map = ACQUIRE(the_map);
  for (struct leaf *leaf = map ? ACQUIRE(*bucket_for(map, address)) : NULL;
       leaf; leaf = leaf->next)
    if (leaf->region == address >> REGION_SHIFT)
      return entry_in(leaf, address);
  return NULL;
}
