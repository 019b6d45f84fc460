// The destructors of thread-locals.
//
// They run before the destructors of static objects, and before those of
// pthread keys. Our libc sees to that, by calling `destroy_thread_locals`
// first. Any other libc runs it in its turn among those.
#include "abi.h"

#include <stdlib.h>
#ifdef _REENTRANT
#include <pthread.h>
#endif

struct Destructor {
  void (*destroy)(void *);
  void *object;
  struct Destructor *earlier;
};

static _Thread_local struct Destructor *latest;

void ABI(destroy_thread_locals)(void *) {
  // A destructor may construct another thread-local.
  while (latest && !ABI(unwinding)) {
    const struct Destructor destructor = *latest;
    free(latest);
    latest = destructor.earlier;
    destructor.destroy(destructor.object);
  }
}

int __cxa_atexit(void (*destroy)(void *), void *object, void *library);

#ifdef _REENTRANT
static pthread_key_t key;

static void set_up(void) {
  if (pthread_key_create(&key, ABI(destroy_thread_locals)) ||
      __cxa_atexit(ABI(destroy_thread_locals), NULL, NULL))
    abort();
}

static int arrange_to_run(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  return pthread_once(&once, set_up) || pthread_setspecific(key, &key);
}
#else
static int arrange_to_run(void) {
  return __cxa_atexit(ABI(destroy_thread_locals), NULL, NULL);
}
#endif

__attribute__((weak)) int __cxa_thread_atexit(void (*destroy)(void *),
                                              void *object, void *) {
  struct Destructor *const destructor = malloc(sizeof *destructor);
  // Compiled code ignores a failure, and would never destroy the object.
  if (!destructor || (!latest && arrange_to_run())) {
    ABI(report)((const char *[]){
        "no memory to note the destructor of a thread-local", NULL});
    ABI(abort)();
  }
  *destructor = (struct Destructor){destroy, object, latest};
  latest = destructor;
  return 0;
}
