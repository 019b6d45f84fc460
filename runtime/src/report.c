// Writes the runtime's fatal error messages. It works with or without a libc.
#include "abi.h"

#include <stddef.h>

enum { STANDARD_ERROR = 2 };

struct Bytes {
  const char *start;
  size_t size;
};

#ifdef FOR_EMSCRIPTEN
__attribute__((import_module("wasi_snapshot_preview1"),
               import_name("fd_write")))
#else
// Weak, so that a freestanding module imports nothing.
__attribute__((weak))
#endif
uint16_t __wasi_fd_write(int descriptor, const struct Bytes *, size_t,
                         size_t *written);

// Our libc for wasip2 has this in place of the function above.
__attribute__((weak)) void ABI(write_error)(const char *text, size_t size);

// A freestanding program may define this to see the messages.
__attribute__((weak)) void wasmlower_write_error(const char *text,
                                                 size_t size) {
  size_t written;
  if (&__wasi_fd_write)
    __wasi_fd_write(STANDARD_ERROR, &(struct Bytes){text, size}, 1, &written);
#ifndef FOR_EMSCRIPTEN
  else if (&ABI(write_error))
    ABI(write_error)(text, size);
#endif
}

static void write_text(const char *text) {
  size_t size = 0;
  while (text[size])
    size++;
  wasmlower_write_error(text, size);
}

void ABI(report)(const char *const *parts) {
#ifdef FOR_EMSCRIPTEN
  // Each module of a dynamic link would have a runtime of its own, and miss the
  // others' unwinds. Such a link rejects this absolute address, by its name.
  __asm__ volatile("i32.const wasmlower_portable_needs_a_static_link\n"
                   "drop");
#endif
  open_export();
  write_text("wasmlower: ");
  while (*parts)
    write_text(*parts++);
  write_text("\n");
}
