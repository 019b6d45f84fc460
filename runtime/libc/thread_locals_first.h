// C++ destroys a thread's thread-locals before its static objects, and glibc
// does so before the values of pthread keys. adapt.cmake includes this file in
// the two of wasi-libc's that run those destructors. The function that does
// that gets a new name, and one that calls the runtime first takes its place.

__attribute__((weak)) void
__wasmlower_portable_v1_destroy_thread_locals(void *);

#define AFTER_THREAD_LOCALS(name)                                              \
  void name##_itself(void);                                                    \
  void name(void) {                                                            \
    if (__wasmlower_portable_v1_destroy_thread_locals)                         \
      __wasmlower_portable_v1_destroy_thread_locals(0);                        \
    name##_itself();                                                           \
  }

#ifdef FOR_KEYS
AFTER_THREAD_LOCALS(__pthread_tsd_run_dtors)
#define __pthread_tsd_run_dtors __pthread_tsd_run_dtors_itself
#else
AFTER_THREAD_LOCALS(__funcs_on_exit)
#define __funcs_on_exit __funcs_on_exit_itself
#endif
