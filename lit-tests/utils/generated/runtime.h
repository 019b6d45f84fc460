// What generated programs share. A Context says which unwinds are defined
// behaviour at a place, so that a program may raise any that it allows.
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#ifdef __cplusplus
#define NOEXCEPT noexcept
extern "C" {
#else
#define NOEXCEPT __attribute__((nothrow))
#endif

#ifdef WITH_THREADS
#define PER_THREAD __thread
// An atomic read is a place at which a lowered thread may be preempted.
extern unsigned shared_zero;
#define ZERO __atomic_load_n(&shared_zero, __ATOMIC_RELAXED)
#else
#define PER_THREAD
#define ZERO 0
#endif

// The unwinds that are counted.
typedef enum {
  JUMP,
  JUMP_PAST_SETJMP,
  JUMP_PAST_TRY,
  JUMP_PAST_NOEXCEPT,
  JUMP_INTO_HANDLER,
  JUMP_INTO_DESTRUCTOR,
  THROW,
  RETHROW,
  THROW_PAST_SETJMP,
  THROW_PAST_DESTRUCTOR,
  SWITCH,
  SWITCH_IN_HANDLER,
  SWITCH_IN_UNWIND,
  JUMP_TO_OTHER_FIBER,
  WAIT,
  WAIT_IN_UNWIND,
  KINDS
} Kind;

typedef struct {
  // The innermost setjmp that a longjmp may go to, or null.
  struct Target *target;
  // Whether an exception is sure to be caught.
  int may_throw;
  // How many of each are open.
  int setjmps, tries, noexcepts;
  // A local of some caller.
  volatile unsigned *borrowed;
} Context;

typedef struct Target {
  jmp_buf env;
  Context outside;
  Kind kind;
  uintptr_t stack;
} Target;

typedef struct {
  unsigned low, high;
} Pair;

extern PER_THREAD unsigned checksum, steps;

// The plugin outlines a call that has no guard only if it sees all that the
// call does, so each file has its own copy of the commonest.
#define VISIBLE __attribute__((nothrow, noinline, unused)) static

// Adds to the program's checksum, and returns a number that depends on it.
VISIBLE unsigned note(unsigned value) {
  steps += 1 + ZERO;
#ifdef TRACE
  __builtin_printf("note %u\n", value);
#endif
  checksum = (checksum ^ value) * 2654435761u + 1;
  return checksum >> 11;
}

VISIBLE int is_tired(void) { return steps > 20000; }

VISIBLE unsigned fill(unsigned char *bytes, unsigned size) {
  __builtin_memset(bytes, note(size), size);
  return bytes[0];
}

void count(Kind kind) NOEXCEPT;
// Notes whether the stack is where it was when the setjmp first returned.
void check_stack(Target *target, int returned) NOEXCEPT;
int is_borrowed(Context context, volatile unsigned *local) NOEXCEPT;
// How many of Emscripten's wrappers are running, which is what a host can
// observe of outlining. The second notes whether that is still `expected`.
int wrappers_above(void) NOEXCEPT;
void check_wrappers(int expected) NOEXCEPT;

Context with_target(Context outside, Target *target, Kind kind) NOEXCEPT;
// Now and then, a target that the caller must jump to.
Target *pick_target(Context context) NOEXCEPT;
// Now and then, tells the caller that it must throw.
int pick_throw(Context context, Kind kind) NOEXCEPT;
void maybe_jump(Context context);
void maybe_throw(Context context);
// Lets other fibers run. One of them may end the wait by a longjmp.
void maybe_switch(Context context);

typedef struct {
  unsigned seed;
  void (*run)(Context);
} Program;
// Ends with a null entry.
extern const Program programs[];

#ifdef __cplusplus
}

// emcc cannot link a `throw` beside Wasm setjmp unless it has Wasm exceptions.
#ifdef WITHOUT_THROW
#define RAISE(...) __builtin_trap()
#else
#define RAISE(...) throw __VA_ARGS__
#endif

struct Error {
  unsigned code;
  int setjmps;
};
struct Padding {
  unsigned unused[3];
};
// Catching it as an Error adjusts the pointer.
struct Detailed : Padding, Error {};

unsigned caught(const Error &error, Context context) noexcept;
void destroyed(unsigned id, int exceptions_at_birth) noexcept;
int exceptions_in_flight() noexcept;

template <typename Action> struct Object {
  unsigned id;
  Action action;
  int exceptions_at_birth = exceptions_in_flight();
  ~Object() {
    destroyed(id, exceptions_at_birth);
    action();
  }
};
template <typename Action> Object(unsigned, Action) -> Object<Action>;
#endif
