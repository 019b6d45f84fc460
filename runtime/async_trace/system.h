// Linux's system calls. libc's wrappers set errno, let a thread be cancelled,
// and are intercepted by sanitizers, which would report our reads of freed
// memory.
#pragma once

#include "record.h"

#if defined(__x86_64__)
enum { READ = 0, WRITE = 1, CLOSE = 3, MMAP = 9, MUNMAP = 11, PIPE2 = 293 };

static inline long system_call(long number, word a, word b, word c, word d,
                               word e) {
  register word r10 __asm__("r10") = d, r8 __asm__("r8") = e,
                    r9 __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}
#elif defined(__aarch64__)
enum {
  READ = 63,
  WRITE = 64,
  CLOSE = 57,
  MMAP = 222,
  MUNMAP = 215,
  PIPE2 = 59
};

static inline long system_call(long number, word a, word b, word c, word d,
                               word e) {
  register word x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                   x2 __asm__("x2") = c;
  register word x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                   x5 __asm__("x5") = 0;
  register long x8 __asm__("x8") = number;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                   : "memory");
  return (long)x0;
}
#endif
