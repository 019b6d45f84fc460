// With -finstrument-functions, sleeps on entry to each function and on its
// return. Emscripten allows that only while `main` runs, and not in a call from
// JavaScript, such as the one that gets an exception's message.
#include <emscripten.h>

enum { MOST_SLEEPS = 400 };

// clang-format off
EM_JS(int, may_sleep, (), {
  return !Module.hasExited && Asyncify.exportCallStack.length == 1;
});
EM_JS(void, watch_for_exit, (), {
  const exit = exitRuntime;
  exitRuntime = () => (Module.hasExited = 1, exit());
});
EM_JS(void, report_first_sleep, (), { err("slept 1"); });
// clang-format on

static bool has_started;

// This file comes last, and so does its constructor.
__attribute__((constructor, no_instrument_function)) static void start() {
  watch_for_exit();
  has_started = true;
}

__attribute__((no_instrument_function)) static void sleep_once() {
  static int sleeps;
  if (sleeps < MOST_SLEEPS && has_started && may_sleep()) {
    emscripten_sleep(0);
    if (sleeps++ == 0)
      report_first_sleep();
  }
}

extern "C" __attribute__((no_instrument_function)) void
__cyg_profile_func_enter(void *function, void *caller) {
  sleep_once();
}

extern "C" __attribute__((no_instrument_function)) void
__cyg_profile_func_exit(void *function, void *caller) {
  sleep_once();
}

// For the hooks' second argument. Emscripten's own needs a further setting.
extern "C" __attribute__((no_instrument_function)) void *
emscripten_return_address(int level) {
  return nullptr;
}
