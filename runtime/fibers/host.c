// Suspends a call of an export until the host resumes it. The linker exports
// each function here whose name begins with `host_`, as `wasmlower_` and the
// rest of that name, if the module has an import that may suspend.
#include "fiber.h"

#include <stdlib.h>

// As the linker numbers the results of imports.
enum Type { NOTHING, I32, I64, F32, F64 };

// A call may wait while later ones come and go, so each has a stack of its own,
// as large as the main one.
typedef struct OwnCall {
  Call call;
  void *stack;
  // The host's name for it. Unlike an address, this is not used again soon.
  unsigned number;
  // In the list of running calls, innermost first, or in that of waiting ones.
  struct OwnCall *next;
} OwnCall;

static OwnCall *running, *waiting;
static unsigned last_number;
static bool has_suspended;

static void enter(OwnCall *own, Fiber *first) {
  own->next = running;
  running = own;
  FIBERS(enter_call)(&own->call, first);
}

FOR_LINKER OwnCall *FIBERS(begin_own_call)(void) {
  const size_t size = __stack_high - __stack_low;
  char *const stack = malloc(size);
  if (!stack)
    FIBERS(fail)("no memory for the stack of a call that may suspend");
  OwnCall *const own =
      (OwnCall *)FIBERS(create)(stack, stack + size, sizeof(OwnCall));
  own->stack = stack;
  own->number = ++last_number;
  own->call.entry = 0;
  enter(own, &own->call.fiber);
  return own;
}

FOR_LINKER void FIBERS(end_own_call)(OwnCall *own) {
  FIBERS(schedule)(&own->call);
  FIBERS(leave_call)(&own->call);
  running = own->next;
  has_suspended = own->call.waiting != NULL;
  if (has_suspended)
    own->next = waiting, waiting = own;
  else
    free(own->stack);
}

// Each export that cannot suspend ends with this.
FOR_LINKER void FIBERS(end_plain_call)(void) { has_suspended = false; }

// entry.c calls this after a trap.
FOR_LINKER void ABI(abandon_fibers)(void) {
  FIBERS(current) = NULL;
  FIBERS(frame) = FIBERS(limit) = FIBERS(next_unwinding) = 0;
  while (running) {
    void *const stack = running->stack;
    running = running->next;
    free(stack);
  }
}

// An import that may suspend, or call back through the table, runs between
// these two.

FOR_LINKER int FIBERS(begin_import)(bool may_wait) {
  Fiber *const fiber = FIBERS(current);
  if (!fiber)
    return NO_IMPORT;
  const int outer = fiber->import;
  fiber->import = may_wait && outer == NO_IMPORT ? MAY_WAIT : PLAIN_IMPORT;
  return outer;
}

FOR_LINKER void FIBERS(end_import)(int outer, enum Type result) {
  Fiber *const fiber = FIBERS(current);
  if (!fiber)
    return;
  if (fiber->import == WILL_WAIT) {
    fiber->state = WAITS_FOR_HOST;
    running->call.awaited_type = result;
    suspend_for(NULL, NULL);
  }
  fiber->import = outer;
}

FOR_LINKER unsigned FIBERS(host_suspend)(void) {
  Fiber *const fiber = FIBERS(current);
  if (!fiber || fiber->import < MAY_WAIT)
    FIBERS(fail)("the host called wasmlower_suspend outside an import that is "
                 "marked user_fiber_suspendpoint");
  fiber->import = WILL_WAIT;
  return running->number;
}

FOR_LINKER int FIBERS(host_is_suspended)(void) { return has_suspended; }

static OwnCall *take_waiting(unsigned number) {
  OwnCall **link = &waiting;
  while (*link && (*link)->number != number)
    link = &(*link)->next;
  OwnCall *const own = *link;
  if (!own)
    FIBERS(fail)("the host named a call that has finished, or is running");
  *link = own->next;
  return own;
}

FOR_LINKER void FIBERS(host_cancel)(unsigned call) {
  OwnCall *const own = take_waiting(call);
  own->call.fiber.seal = 0;
  free(own->stack);
}

static void resume(unsigned call, enum Type type) {
  OwnCall *const own = take_waiting(call);
  if (own->call.awaited_type != (int)type)
    FIBERS(fail)("the host resumed a call with a value of another type than "
                 "its import returns");
  enter(own, own->call.waiting);
  FIBERS(end_own_call)(own);
}

FOR_LINKER void FIBERS(host_resume)(unsigned call) { resume(call, NOTHING); }

#define DEFINE_FOR(name, Value, type)                                          \
  FOR_LINKER void FIBERS(host_resume_##name)(unsigned call, Value value) {     \
    FIBERS(result_##name) = value;                                             \
    resume(call, type);                                                        \
  }                                                                            \
  FOR_LINKER Value FIBERS(host_result_##name)(void) {                          \
    return FIBERS(result_##name);                                              \
  }

DEFINE_FOR(i32, int32_t, I32)
DEFINE_FOR(i64, int64_t, I64)
DEFINE_FOR(f32, float, F32)
DEFINE_FOR(f64, double, F64)
