// With -finstrument-functions, sleeps on entry to each function and on its
// return. Emscripten allows that only while `main` runs.
#include <emscripten.h>

enum { MOST_SLEEPS = 400 };

// clang-format off
EM_JS(int, is_in_main, (), {
  return Asyncify.exportCallStack.length == 1 && Module.calledRun &&
         !Module.hasExited;
});
EM_JS(void, report_first_sleep, (), {
  err("slept 1");
  const exit = exitRuntime;
  exitRuntime = () => (Module.hasExited = true, exit());
});
// clang-format on

__attribute__((no_instrument_function)) static void sleep_once(void) {
  static int sleeps;
  if (sleeps < MOST_SLEEPS && is_in_main()) {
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
