// CMakeLists.txt includes this in libc++'s atomic.cpp, after the functions that
// wait on an address. For Wasm those poll, with sleeps that depend on the
// clock. Lowered threads really wait instead, so that their schedule is the
// same each time and a deadlock is seen. A real thread may not, if it is a
// page's main one.

// The linker lowers the threads of a program that has the fiber runtime.
extern "C" [[gnu::weak]] void __wasmlower_fibers_refuse_host();

static bool are_threads_lowered() { return &__wasmlower_fibers_refuse_host; }

static void notify(const volatile void *address, bool is_for_one) {
  if (are_threads_lowered())
    __builtin_wasm_memory_atomic_notify((int *)address, is_for_one ? 1 : -1);
}

#if _LIBCPP_VERSION < 220000
static void wait(const volatile __cxx_atomic_contention_t *address,
                 __cxx_contention_t value) {
  if (!are_threads_lowered())
    return __libcpp_platform_wait_on_address(address, value);
  __builtin_wasm_memory_atomic_wait64((long long *)address, value, -1);
}

#define __libcpp_platform_wait_on_address wait
#define __libcpp_platform_wake_by_address notify
#else
template <size_t size, class Timeout>
static void wait(const void *address, const void *value, Timeout timeout) {
  static_assert(size == sizeof(long long));
  if (!are_threads_lowered())
    return __platform_wait_on_address<size>(address, value, timeout);
  long long expected, nanoseconds = -1;
  memcpy(&expected, value, size);
  // 0 stands for no timeout.
  if constexpr (!is_same_v<Timeout, NoTimeout>)
    nanoseconds = timeout ?: -1;
  __builtin_wasm_memory_atomic_wait64((long long *)address, expected,
                                      nanoseconds);
}

template <size_t> static void wake(const void *address, bool is_for_one) {
  notify(address, is_for_one);
}

#define __platform_wait_on_address wait
#define __platform_wake_by_address wake
#endif
