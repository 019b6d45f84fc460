#include "probe.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>
#include <utility>
#include <wasmlower/async_trace.h>

enum { CAPACITY = 512, MOST_STEPS = 1 << 18 };

// One line, with each address as an offset in its file. `+` marks one that
// `backtrace` lacks.
[[gnu::always_inline]] static inline void print(const char *kind, void **trace,
                                                size_t count) {
  void *plain[CAPACITY];
  int plain_count = backtrace(plain, CAPACITY), met = 1;
  static char line[CAPACITY * 300];
  char *end = line + sprintf(line, "%s", kind);
  for (size_t i = 1; i < count; i++) {
    bool is_plain = met < plain_count && trace[i] == plain[met];
    met += is_plain;
    dl_find_object object;
    bool is_found = _dl_find_object(trace[i], &object) == 0;
    end += sprintf(end, "\t%c%lx %s", is_plain ? ' ' : '+',
                   (unsigned long)trace[i] -
                       (is_found ? object.dlfo_link_map->l_addr : 0),
                   is_found ? object.dlfo_link_map->l_name : "");
  }
  if (met != plain_count)
    abort();
  *end++ = '\n';
  write(1, line, end - line);
}

extern "C" [[gnu::noinline]] void probe() {
  void *trace[CAPACITY];
  step(false);
  print("PROBE", trace, wasmlower_async_backtrace(trace, CAPACITY));
  step(true);
}

#ifdef __x86_64__
static bool is_new(size_t hash) {
  static size_t seen[MOST_STEPS];
  hash *= 0x9e3779b97f4a7c15;
  return std::exchange(seen[hash >> 46], hash) != hash;
}

extern char __executable_start, etext;

static void on_step(int, siginfo_t *, void *context) {
  // A throw takes thousands of instructions, so those of a library are each
  // tried once.
  char *next = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if ((next < &__executable_start || next >= &etext) && !is_new((size_t)next))
    return;
  void *trace[CAPACITY];
  size_t count = wasmlower_async_backtrace(trace, CAPACITY), hash = 0;
  for (size_t i = 0; i < count; i++)
    hash = (hash + (size_t)trace[i]) * 0x9e3779b97f4a7c15;
  // This one has stopped in the unwinder, where `backtrace` would crash.
  if (trace[count - 1] != WASMLOWER_ASYNC_CUT_SHORT && is_new(hash))
    print("STEP", trace, count);
}
#endif

[[gnu::noinline]] void step(bool is_on) {
#ifdef __x86_64__
  static const bool is_wanted = [] {
    void *first;
    // It loads the unwinder.
    backtrace(&first, 1);
    struct sigaction action = {};
    action.sa_sigaction = on_step, action.sa_flags = SA_SIGINFO;
    return getenv("STEP") && sigaction(SIGTRAP, &action, nullptr) == 0;
  }();
  constexpr unsigned long TRAP_FLAG = 0x100;
  unsigned long flags = __builtin_ia32_readeflags_u64() & ~TRAP_FLAG;
  __builtin_ia32_writeeflags_u64(flags | (is_on && is_wanted) * TRAP_FLAG);
#endif
}
