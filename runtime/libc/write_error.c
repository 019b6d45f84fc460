// Where the runtime's messages go under wasip2. See ../src/report.c.
#include <unistd.h>

void __wasmlower_portable_v1_write_error(const char *text, size_t size) {
  // A stream may take fewer bytes than it is offered.
  for (ssize_t written;
       size > 0 && (written = write(STDERR_FILENO, text, size)) > 0;) {
    text += written;
    size -= written;
  }
}
