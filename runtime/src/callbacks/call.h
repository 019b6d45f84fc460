// Lets an unwind through libc's functions that call back.
//
// libc is not lowered, so each gets a stand-in for the user's callback. Once
// that has unwound, the stand-in holds the unwind and gives the answer that has
// libc return soonest and change least. These files are not lowered either.
// Each serves one header, as a program may use another's names for its own.
#pragma once

#include "../abi.h"

#include <stddef.h>

typedef int Compare(const void *, const void *);

// One running call of libc.
struct Call {
  void *callbacks[2];
  int answer_when_unwinding;
  uintptr_t held;
  struct Call *outer;
};

static struct Call *PER_THREAD innermost;

static inline void leave(struct Call *call) {
  innermost = call->outer;
  if (call->held)
    ABI(unwinding) = call->held;
}

// Takes the answer when unwinding, and then the user's callbacks. Holds until
// the end of the scope.
#define ENTER(answer, ...)                                                     \
  __attribute__((cleanup(leave))) struct Call call = {                         \
      {__VA_ARGS__}, answer, 0, innermost};                                    \
  innermost = &call

static inline int hold(int answer) {
  innermost->held = ABI(unwinding);
  ABI(unwinding) = 0;
  return innermost->held ? innermost->answer_when_unwinding : answer;
}

#define USERS(Type, index) ((Type *)innermost->callbacks[index])
#define ASK(question)                                                          \
  (innermost->held ? innermost->answer_when_unwinding : hold(question))
#define TELL(statement) (void)ASK(((statement), 0))

static inline int compare(const void *left, const void *right) {
  return ASK(USERS(Compare, 0)(left, right));
}

// Weak, because our headers also rename a definition of the program's own.
#define WRAPPER __attribute__((weak))
