// Lets an unwind pass through the functions of a libc that was not lowered:
// Emscripten's, zig's or the user's. The first release's objects call these
// wrappers with any libc.
//
// Such a libc would keep running after a callback unwinds. So the wrapper gives
// it a stand-in for the user's callback. If the user's callback unwinds, the
// stand-in saves and clears the unwind. From then on it returns the value that
// makes libc finish soonest and change least. The wrapper resumes the unwind
// when libc returns.
//
// These files are not lowered either. There is one for each libc header,
// because a program may use the names from another header for its own
// functions.
#pragma once

#include "../abi.h"

#include <stddef.h>

typedef int Compare(const void *, const void *);

// The state of one running call of a libc function.
struct Call {
  void *callbacks[2];
  int answer_when_unwinding;
  // The saved unwind, or 0.
  uintptr_t held;
  struct Call *outer;
};

static struct Call *PER_THREAD innermost;

static inline void leave(struct Call *call) {
  innermost = call->outer;
  if (call->held)
    ABI(unwinding) = call->held;
}

// Starts a Call that lasts until the end of the scope. `answer` is what the
// stand-ins return after an unwind. The user's callbacks follow it.
#define ENTER(answer, ...)                                                     \
  __attribute__((cleanup(leave))) struct Call call = {                         \
      {__VA_ARGS__}, answer, 0, innermost};                                    \
  innermost = &call

static inline int hold(int answer) {
  innermost->held = ABI(unwinding);
  ABI(unwinding) = 0;
  return innermost->held ? innermost->answer_when_unwinding : answer;
}

// USERS is one of the user's callbacks. ASK evaluates a call of it, unless an
// unwind has been saved. TELL does the same for a callback without a result.
#define USERS(Type, index) ((Type *)innermost->callbacks[index])
#define ASK(question)                                                          \
  (innermost->held ? innermost->answer_when_unwinding : hold(question))
#define TELL(statement) (void)ASK(((statement), 0))

static inline int compare(const void *left, const void *right) {
  return ASK(USERS(Compare, 0)(left, right));
}

// Weak, because our headers also rename a definition of the program's own.
#define WRAPPER __attribute__((weak))
