// Replaces libc's `pthread_once`, which after an unwind out of the routine
// would leave all other callers waiting for ever. Here the next caller tries
// again.
#include "abi.h"

enum { NOT_RUN, RUNNING, DONE };

__attribute__((weak)) int pthread_once(int *state, void (*routine)(void)) {
  int seen;
  while ((seen = __atomic_load_n(state, __ATOMIC_ACQUIRE)) != DONE) {
    if (seen == RUNNING) {
      __builtin_wasm_memory_atomic_wait32(state, RUNNING, /*timeout=*/-1);
    } else if (__sync_bool_compare_and_swap(state, NOT_RUN, RUNNING)) {
      routine();
      __atomic_store_n(state, ABI(unwinding) ? NOT_RUN : DONE,
                       __ATOMIC_RELEASE);
      __builtin_wasm_memory_atomic_notify(state, UINT32_MAX);
      break;
    }
  }
  return 0;
}

// This marker declares it to be lowered, so that calls of it raise no barrier.
__attribute__((weak)) const char
    once_marker __asm__("__wasmlower_portable_v1_lowered.pthread_once") = 0;
