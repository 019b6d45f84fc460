// With --wrap for each of these, a file system that sleeps before it answers.
#include <emscripten.h>
#include <stdio.h>
#include <unistd.h>

static int sleeps;

#define SLEEPS(result, name, parameters, arguments)                            \
  result __real_##name parameters;                                             \
  result __wrap_##name parameters {                                            \
    emscripten_sleep(0);                                                       \
    if (++sleeps == 100)                                                       \
      fputs("slept 100 times\n", stderr);                                      \
    return __real_##name arguments;                                            \
  }

SLEEPS(ssize_t, read, (int file, void *data, size_t size), (file, data, size))
SLEEPS(ssize_t, write, (int file, const void *data, size_t size),
       (file, data, size))
SLEEPS(int, fsync, (int file), (file))
