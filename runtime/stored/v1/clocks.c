// What objects that were compiled with the wasi-libc of 2022 may refer to.
#include <wasi/api.h>

// A `clockid_t` points to the clock's number.
const __wasi_clockid_t _CLOCK_PROCESS_CPUTIME_ID =
    __WASI_CLOCKID_PROCESS_CPUTIME_ID;
const __wasi_clockid_t _CLOCK_THREAD_CPUTIME_ID =
    __WASI_CLOCKID_THREAD_CPUTIME_ID;
