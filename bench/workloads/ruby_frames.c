// With --wrap, prints the most bytes that Ruby's collector has had unwound.
#include <stdio.h>

struct buffer {
  char *top, *end, frames[];
} *__real_rb_wasm_handle_scan_unwind(void);

struct buffer *__wrap_rb_wasm_handle_scan_unwind(void) {
  static long most;
  struct buffer *buffer = __real_rb_wasm_handle_scan_unwind();
  if (buffer && buffer->top - buffer->frames > most)
    printf("%ld\n", most = buffer->top - buffer->frames), fflush(stdout);
  return buffer;
}
