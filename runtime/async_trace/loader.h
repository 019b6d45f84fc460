// Asks the dynamic loader which file an address lies in, with no lock.
#pragma once

#include "record.h"

// glibc's `struct dl_find_object`.
struct found_object {
  word flags, start, end;
  struct link_map *file;
  word rest[8];
};

// glibc has this since 2.35. The headers that we are built with may be older
// than the library that the program runs on.
[[gnu::weak, gnu::visibility("default")]] int
glibc_find_object(void *address,
                  struct found_object *object) __asm__("_dl_find_object");

// Null if there is none, or if glibc is too old to tell.
static inline struct link_map *file_around(void *address) {
  struct found_object object;
  bool is_found = glibc_find_object && glibc_find_object(address, &object) == 0;
  return is_found ? object.file : NULL;
}
