// What the pass inlines into each coroutine. A signal may arrive between any
// two stores, so they are volatile, and each leaves a state that is true.

#include "record.h"

#define HOOK [[gnu::always_inline]] void

HOOK __wasmlower_async_on_begin(char *frame, struct record *record,
                                word frame_size, word parameter_words) {
  word address = (word)frame, key = (address >> REGION_SHIFT) + 1;
  uint16_t *entry =
      __builtin_expect(ACQUIRE(shortcuts.keys[key % SHORTCUTS]) == key, 1)
          ? (uint16_t *)shortcuts.origins[key % SHORTCUTS] +
                address / sizeof(word)
          : make_entry(address);
  // An earlier coroutine at this address may still be in `await_suspend`, with
  // its slot set.
  __builtin_memset(record, 0, offsetof(struct record, awaiter));
  record->entry = entry;
  word sizes = (uint32_t)frame_size | parameter_words << 32;
  __builtin_memcpy(&record->frame_size, &sizes, sizeof sizes);
  __atomic_store_n(entry, ((char *)record - frame) / sizeof(word),
                   __ATOMIC_RELEASE);
}

HOOK __wasmlower_async_on_resume(char *frame, volatile struct record *record,
                                 volatile struct slot *slot) {
  record->site = 0;
  record->slot = slot;
  slot->contents = (word)frame + MARK;
}

HOOK __wasmlower_async_on_suspend(char *frame, volatile struct record *record,
                                  void *site, char *awaiter, word awaiter_words,
                                  word kind) {
  word most = (1 << AWAITER_SIZE_BITS) - 1,
       distance = (word)awaiter - (word)frame;
  word size = awaiter_words < most ? awaiter_words : most;
  record->awaiter = (distance << AWAITER_SIZE_BITS | size) << KIND_BITS | kind;
  record->site = (word)site;
}

[[gnu::always_inline]] volatile struct slot *
__wasmlower_async_on_transfer(struct record *record) {
  return record->slot;
}

HOOK __wasmlower_async_on_leave(volatile struct slot *slot) {
  slot->contents = 0;
}

HOOK __wasmlower_async_on_destroy(volatile struct record *record) {
  record->site = 0;
}

HOOK __wasmlower_async_on_free(struct record *record) {
  __atomic_store_n((volatile uint16_t *)record->entry, 0, __ATOMIC_RELAXED);
}
