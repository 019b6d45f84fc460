// Makes the map of live frames, and shares it among the executable and its
// libraries.
//
// They find each other's pointers through an ELF note. A common symbol would
// not do, because a version script, `-Bsymbolic` or `dlopen` can give a library
// its own.

#include "system.h"

[[gnu::used]] struct map *the_map;
struct shortcuts shortcuts;

__asm__(".pushsection .note.wasmlower, \"a\", %note\n"
        ".balign 4\n"
        ".long 10, 4, 1\n"
        ".asciz \"wasmlower\"\n"
        ".balign 4\n"
        ".long __wasmlower_async_v1_map - .\n"
        ".popsection");

// The cross compile for the other processor has no libc to take these from.
enum { PT_NOTE = 4 };
struct segment {
  uint32_t type, flags;
  word offset, address, physical_address, file_size, size, alignment;
};
struct object {
  word base;
  const char *name;
  const struct segment *segments;
  uint16_t segment_count;
};
[[gnu::visibility("default")]] int
dl_iterate_phdr(int (*)(struct object *, size_t, void *), void *);

struct note {
  uint32_t name_size, contents_size, type;
  char name[12];
  int32_t distance;
};

static void *allocate_zeroed(size_t size) {
  enum { READ_AND_WRITE = 3, PRIVATE_ANONYMOUS_UNRESERVED = 0x4022 };
  long address = system_call(MMAP, 0, size, READ_AND_WRITE,
                             PRIVATE_ANONYMOUS_UNRESERVED, -1);
  return address < 0 ? NULL : (void *)address;
}

static word aligned(word size, word alignment) {
  return (size + alignment - 1) & -alignment;
}

// Leaves in `*chosen` a pointer that is set, or else the first of all.
static int look_in(struct object *object, size_t, void *chosen) {
  struct map ***pointer = chosen;
  for (const struct segment *s = object->segments;
       s < object->segments + object->segment_count; s++) {
    word at = object->base + s->address, end = at + s->size,
         alignment = s->alignment == 8 ? 8 : 4;
    while (s->type == PT_NOTE && at + sizeof(struct note) <= end) {
      const struct note *note = (const struct note *)at;
      if (note->name_size == 10 && note->type == 1 &&
          __builtin_memcmp(note->name, "wasmlower", 10) == 0) {
        struct map **found =
            (struct map **)((word)&note->distance + note->distance);
        bool is_set = ACQUIRE(*found);
        if (is_set || !*pointer)
          *pointer = found;
        return is_set;
      }
      at = aligned(aligned((word)note->name + note->name_size, alignment) +
                       note->contents_size,
                   alignment);
    }
  }
  return 0;
}

[[gnu::noinline]] void join_map(void) {
  struct map **chosen = NULL;
  dl_iterate_phdr(look_in, &chosen);
  // A linker script may have dropped the notes.
  chosen = chosen ? chosen : &the_map;
  struct map *map = ACQUIRE(*chosen),
             *fresh = map ? NULL : allocate_zeroed(sizeof *map);
  if (fresh && __atomic_compare_exchange_n(chosen, &map, fresh, false,
                                           __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    map = fresh;
  else if (fresh)
    system_call(MUNMAP, (word)fresh, sizeof *fresh, 0, 0, 0);
  if (map)
    __atomic_store_n(&the_map, map, __ATOMIC_RELEASE);
}

static uint16_t *with_shortcut(word frame, uint16_t *entry) {
  word key = (frame >> REGION_SHIFT) + 1, none = 0;
  word *origin = &shortcuts.origins[key % SHORTCUTS],
       own = (word)(entry - frame / sizeof(word));
  if (!ACQUIRE(*origin) && own &&
      __atomic_compare_exchange_n(origin, &none, own, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED))
    __atomic_store_n(&shortcuts.keys[key % SHORTCUTS], key, __ATOMIC_RELEASE);
  return entry;
}

// When memory has run out, the coroutine goes untraced.
[[gnu::noinline]] uint16_t *make_entry(word frame) {
  static uint16_t nowhere;
  if (!ACQUIRE(the_map))
    join_map();
  struct map *map = ACQUIRE(the_map);
  if (!map)
    return &nowhere;
  struct leaf **bucket = bucket_for(map, frame);
  for (;;) {
    struct leaf *first = ACQUIRE(*bucket);
    uint16_t *entry = find_entry(frame);
    if (entry)
      return with_shortcut(frame, entry);
    struct leaf *leaf = allocate_zeroed(sizeof *leaf);
    if (!leaf)
      return &nowhere;
    leaf->next = first, leaf->region = frame >> REGION_SHIFT;
    if (!__atomic_compare_exchange_n(bucket, &first, leaf, false,
                                     __ATOMIC_RELEASE, __ATOMIC_RELAXED))
      system_call(MUNMAP, (word)leaf, sizeof *leaf, 0, 0, 0);
  }
}
