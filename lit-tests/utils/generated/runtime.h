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
  KINDS
} Kind;

typedef struct {
  // The innermost setjmp that a longjmp may go to, or null.
  struct Target *target;
  // Whether an exception is sure to be caught.
  int may_throw;
  // How many of each are open.
  int setjmps, tries, noexcepts;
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

// Adds to the program's checksum, and returns a number that depends on it.
unsigned note(unsigned value) NOEXCEPT;
void count(Kind kind) NOEXCEPT;
int is_tired(void) NOEXCEPT;
// Notes whether the stack is where it was when the setjmp first returned.
void check_stack(Target *target, int returned) NOEXCEPT;
unsigned fill(unsigned char *bytes, unsigned size) NOEXCEPT;

Context with_target(Context outside, Target *target, Kind kind) NOEXCEPT;
// Now and then, a target that the caller must jump to.
Target *pick_target(Context context) NOEXCEPT;
// Now and then, tells the caller that it must throw.
int pick_throw(Context context, Kind kind) NOEXCEPT;
void maybe_jump(Context context);
void maybe_throw(Context context);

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
