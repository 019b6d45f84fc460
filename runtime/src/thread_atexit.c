// Destructors of thread-locals, in a program whose only thread ends with it.

int __cxa_atexit(void (*destroy)(void *), void *object, void *library);

__attribute__((weak)) int __cxa_thread_atexit(void (*destroy)(void *),
                                              void *object, void *library) {
  return __cxa_atexit(destroy, object, library);
}
