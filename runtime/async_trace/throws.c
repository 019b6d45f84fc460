// Records a trace at each throw, for as long as the exception lives.
//
// Only a program that asks for such a trace gets this file. Its `__cxa_throw`
// then stands before that of the C++ library, and so also sees what that
// library and others throw.

#include <wasmlower/async_trace.h>

#include "record.h"

enum { MOST_ADDRESSES = 256, THROW_BUCKETS = 1024 };

typedef void destructor(void *exception);
typedef void thrower(void *exception, void *type, destructor *destroy);

#pragma GCC visibility push(default)
void *malloc(size_t size), free(void *block),
    *dlsym(void *library, const char *name);
int pthread_mutex_lock(void *mutex), pthread_mutex_unlock(void *mutex);
void __cxa_rethrow(void);
// The linker defines this under `--wrap=__cxa_throw`.
[[gnu::weak]] thrower __real___cxa_throw;
#pragma GCC visibility pop

struct throw {
  struct throw *next;
  void *exception;
  destructor *destroy;
  size_t count;
  void *addresses[];
};

// These are shared by all the copies of this file in a program.
struct throw *throws[THROW_BUCKETS] __asm__("__wasmlower_async_v1_throws");
// Zeros are an unlocked `pthread_mutex_t`.
word throws_lock[8] __asm__("__wasmlower_async_v1_throws_lock");

// The lock must be held.
static struct throw **place_of(void *exception) {
  struct throw **place = &throws[(word)exception / 16 % THROW_BUCKETS];
  while (*place && (*place)->exception != exception)
    place = &(*place)->next;
  return place;
}

static void forget(void *exception) {
  pthread_mutex_lock(throws_lock);
  struct throw **place = place_of(exception), *throw = *place;
  *place = throw->next;
  pthread_mutex_unlock(throws_lock);
  destructor *destroy = throw->destroy;
  free(throw);
  if (destroy)
    destroy(exception);
}

// Returns what the C++ library is to call as it destroys the exception.
[[gnu::noinline]] static destructor *remember(void *exception,
                                              destructor *destroy) {
  // A throw may pass through both of the functions below.
  if (destroy == forget)
    return destroy;
  enum { OWN_FRAMES = 2 };
  void *addresses[OWN_FRAMES + MOST_ADDRESSES];
  size_t count =
      wasmlower_async_backtrace(addresses, OWN_FRAMES + MOST_ADDRESSES);
  count = count > OWN_FRAMES ? count - OWN_FRAMES : 0;
  struct throw *throw = malloc(sizeof *throw + count * sizeof(void *));
  if (!throw)
    return destroy;
  *throw = (struct throw){NULL, exception, destroy, count};
  __builtin_memcpy(throw->addresses, addresses + OWN_FRAMES,
                   count * sizeof(void *));
  pthread_mutex_lock(throws_lock);
  *place_of(exception) = throw;
  pthread_mutex_unlock(throws_lock);
  return forget;
}

// The definition in a static C++ library replaces this one.
[[gnu::weak, gnu::noinline, gnu::visibility("default")]] void
__cxa_throw(void *exception, void *type, destructor *destroy) {
  static thrower *next;
  // This reference makes the linker load that definition.
  __asm__ volatile("" ::"r"(__cxa_rethrow));
  void *const after_this_object = (void *)-1;
  if (!ACQUIRE(next))
    __atomic_store_n(&next, (thrower *)dlsym(after_this_object, "__cxa_throw"),
                     __ATOMIC_RELEASE);
  ACQUIRE(next)(exception, type, remember(exception, destroy));
}

// The pass sends its own file's throws here, as the linker does not wrap a
// symbol that a file defines.
[[gnu::weak, gnu::noinline]] void
__wrap___cxa_throw(void *exception, void *type, destructor *destroy) {
  thrower *next = __real___cxa_throw ? __real___cxa_throw : __cxa_throw;
  next(exception, type, remember(exception, destroy));
}

// A `std::exception_ptr` is the address of the exception.
[[gnu::noinline]] size_t wasmlower_async_throw_backtrace(void *const *exception,
                                                         void **addresses,
                                                         size_t capacity) {
  pthread_mutex_lock(throws_lock);
  struct throw *throw = *place_of(*exception);
  size_t count = !throw ? 0 : throw->count < capacity ? throw->count : capacity;
  for (size_t i = 0; i < count; i++)
    addresses[i] = throw->addresses[i];
  pthread_mutex_unlock(throws_lock);
  return count;
}
