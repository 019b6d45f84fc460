// Keeps the C++ library's unwinder from the places where it would crash. It
// trusts each return address, and reads the code there.
#pragma once

#include <unwind.h>

#include "coroutine.h"

// The code by which a signal handler returns, and where Linux leaves the
// interrupted registers, in words from the handler's caller's stack pointer.
#if defined(__x86_64__)
static const word SIGNAL_RETURN = 0x0f0000000fc0c748;
enum { SAVED_SP = 20, SAVED_PC = 21, FAULT_ADDRESS = 27 };
#else
static const word SIGNAL_RETURN = 0xd4000001d2801168;
enum { FAULT_ADDRESS = 38, SAVED_LINK = 69, SAVED_SP = 70, SAVED_PC = 71 };
#endif

[[gnu::weak, gnu::visibility("default")]] void swapcontext(void),
    setcontext(void);

// A call through a bad pointer, as when a coroutine that has finished or been
// destroyed is resumed. For the time of a walk, the saved registers say that
// the caller was interrupted.
struct wild_call {
  word *saved, target, sp;
};

// Returns whether the frame after this one is such a call.
static bool undo_wild_call(struct reader *reader,
                           struct _Unwind_Context *context,
                           struct wild_call *call) {
  word *saved = (word *)_Unwind_GetCFA(context), code, after_call = 0;
  if (!read_memory(reader, _Unwind_GetIP(context), &code, sizeof code) ||
      code != SIGNAL_RETURN || saved[FAULT_ADDRESS] != saved[SAVED_PC] ||
      _Unwind_FindEnclosingFunction((char *)saved[SAVED_PC] + 1))
    return false;
  *call = (struct wild_call){saved, saved[SAVED_PC], saved[SAVED_SP]};
#if defined(__x86_64__)
  read_memory(reader, call->sp, &after_call, sizeof after_call);
  saved[SAVED_SP] += sizeof(word);
#else
  after_call = saved[SAVED_LINK];
#endif
  saved[SAVED_PC] = after_call - 1;
  return true;
}

// It has none if it was a return through a stack that has been overwritten.
static bool has_caller(const struct wild_call *call) {
  return _Unwind_FindEnclosingFunction((char *)call->saved[SAVED_PC] + 1);
}

static void restore(struct wild_call *call) {
  if (call->saved)
    call->saved[SAVED_PC] = call->target, call->saved[SAVED_SP] = call->sp;
  call->saved = NULL;
}

// These change stacks, or overwrite their own saved registers as they jump to a
// handler.
static bool misleads_if_interrupted(struct _Unwind_Context *context) {
  word function = _Unwind_GetRegionStart(context);
  const word all[] = {(word)_Unwind_RaiseException,
                      (word)_Unwind_Resume,
                      (word)_Unwind_Resume_or_Rethrow,
                      (word)_Unwind_ForcedUnwind,
                      (word)swapcontext,
                      (word)setcontext};
  for (size_t i = 0; function && i < sizeof all / sizeof *all; i++)
    if (function == all[i])
      return true;
  return false;
}
