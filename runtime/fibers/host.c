// Suspends a call of an export until the host resumes it. The linker exports
// each function here whose name begins with `host_`, as `wasmlower_` and the
// rest of that name, if the module has an import that may suspend.
#include "fiber.h"

// Weak, as only a module that waits for the host needs an allocator.
__attribute__((weak)) void *malloc(size_t), free(void *);

// As the linker numbers the results of imports.
enum Type { NOTHING, I32, I64, F32, F64 };

// A call may wait while later ones come and go, so each has a stack of its own.
// One of them, the *tenant*, has the main stack, and the rest have blocks of
// the heap that are as large.
typedef struct OwnCall {
  Call call;
  // The host's name for it. Unlike an address, this is not used again soon.
  unsigned number;
  // In a bucket of the waiting calls.
  struct OwnCall *next;
} OwnCall;

static const Call *tenant;
static unsigned last_number;
static bool has_suspended;

// The waiting calls, in a hash table by their numbers. Its size is a power of
// seven, as a host may let each fourth call wait, or each thousandth.
enum { FIRST_BUCKETS = 7 };
static OwnCall *first_buckets[FIRST_BUCKETS], **buckets = first_buckets;
static unsigned bucket_count = FIRST_BUCKETS, waiting_count;

// The link that points to this call, or else the null at the end of its bucket.
static OwnCall **find_waiting(unsigned number) {
  OwnCall **link = &buckets[number % bucket_count];
  while (*link && (*link)->number != number)
    link = &(*link)->next;
  return link;
}

static void add_to_bucket(OwnCall *own) {
  OwnCall **const bucket = &buckets[own->number % bucket_count];
  own->next = *bucket, *bucket = own;
}

// Without memory for that, the buckets only get longer.
static void FIBERS(add_buckets)(void) {
  const unsigned count = FIRST_BUCKETS * bucket_count;
  OwnCall **const new = malloc(count * sizeof *new);
  if (!new)
    return;
  const unsigned old_count = bucket_count;
  OwnCall **const old = buckets;
  buckets = new, bucket_count = count;
  for (unsigned at = 0; at < count; at++)
    new[at] = NULL;
  for (unsigned at = 0; at < old_count; at++)
    for (OwnCall *own = old[at], *next; own; own = next)
      next = own->next, add_to_bucket(own);
  if (old != first_buckets)
    free(old);
}

static char *FIBERS(allocate_stack)(void) {
  char *const stack = malloc(__stack_high - __stack_low);
  if (!stack)
    FIBERS(fail)("no memory for the stack of a call that may suspend");
  return stack;
}

// While the tenant waits, all else that the host calls runs on the spare stack.
// This moves there or back, unless a call is running.
// It is not inlined, as the linker would then test its moves for an overflow.
__attribute__((noinline)) static void FIBERS(choose_stack)(void) {
  static uintptr_t on_main;
  const struct Bounds spare = FIBERS(spare_stack);
  if (!spare.low || FIBERS(import))
    return;
  if (tenant && is_within(main_stack(), __stack_pointer))
    on_main = __stack_pointer, __stack_pointer = (uintptr_t)spare.high;
  else if (!tenant && __stack_pointer == (uintptr_t)spare.high)
    __stack_pointer = on_main;
  FIBERS(limit) =
      is_within(spare, __stack_pointer) ? (uintptr_t)spare.low + RED_ZONE : 0;
}

// The call's stack is not in use.
static void FIBERS(free_stack)(const Call *call) {
  if (call == tenant)
    tenant = NULL;
  else if (call->own_stack)
    free(call->own_stack);
}

FOR_LINKER OwnCall *FIBERS(begin_call_on_heap)(void) {
  if (waiting_count >= bucket_count)
    FIBERS(add_buckets)();
  char *const stack = FIBERS(allocate_stack)();
  OwnCall *const own = (OwnCall *)FIBERS(create)(
      stack, stack + (__stack_high - __stack_low), sizeof(OwnCall));
  own->call.own_stack = stack;
  own->number = ++last_number;
  FIBERS(enter_call)(&own->call, &own->call.fiber);
  return own;
}

FOR_LINKER OwnCall *FIBERS(begin_waiting_call)(void) {
  FIBERS(choose_stack)();
  if (tenant || FIBERS(import) || !is_within(main_stack(), __stack_pointer))
    return FIBERS(begin_call_on_heap)();
  // Once the call waits, there is no stack on which to allocate one.
  if (!FIBERS(spare_stack).low) {
    char *const low = FIBERS(allocate_stack)();
    FIBERS(spare_stack) = (struct Bounds){
        low, __builtin_align_down(low + (__stack_high - __stack_low),
                                  STACK_ALIGNMENT)};
  }
  OwnCall *const own = (OwnCall *)FIBERS(begin_call_here)(sizeof(OwnCall));
  own->number = ++last_number;
  tenant = &own->call;
  return own;
}

FOR_LINKER void FIBERS(end_waiting_call)(OwnCall *own) {
  FIBERS(schedule)(&own->call);
  __stack_pointer = own->call.outer_stack_pointer;
  FIBERS(leave_call)();
  has_suspended = own->call.waiting != NULL;
  if (has_suspended)
    add_to_bucket(own), waiting_count++;
  else
    FIBERS(free_stack)(&own->call);
  FIBERS(choose_stack)();
}

// Each export that cannot suspend ends with this.
FOR_LINKER void FIBERS(end_plain_call)(void) {
  has_suspended = false;
  FIBERS(choose_stack)();
}

// The stack pointer must have left the innermost call's stack.
static void FIBERS(abandon_innermost)(void) {
  const Call *const call = FIBERS(call);
  Fiber *const trapped = FIBERS(current);
  // The cause of the trap may be that its stack was freed.
  if (trapped->seal == seal_of(trapped))
    trapped->state = FINISHED;
  FIBERS(leave_call)();
  // The next call may have ended too, and then the limit is of another stack.
  const uintptr_t limit = FIBERS(limit);
  FIBERS(limit) = 0;
  FIBERS(free_stack)(call);
  FIBERS(limit) = limit;
}

// A trap has ended the latest call from the host. If that was no `Call`, the
// innermost is still in its import.
FOR_LINKER void FIBERS(abandon_call)(void) {
  if (FIBERS(call) && !FIBERS(import))
    FIBERS(abandon_innermost)();
  else if (FIBERS(import) == OUTERMOST_GATE)
    FIBERS(import) = NO_IMPORT;
  FIBERS(choose_stack)();
}

// wasmlower_recover calls this, from the top of the main stack.
FOR_LINKER void ABI(abandon_fibers)(void) {
  for (;; FIBERS(abandon_innermost)()) {
    FIBERS(import) = NO_IMPORT;
    FIBERS(choose_stack)();
    if (!FIBERS(call))
      return;
  }
}

// Each function of the host's runs between the first of these and the other
// two.

union Outer {
  uint64_t bits;
  struct {
    Call *call;
    enum Import import;
  };
};

FOR_LINKER uint64_t FIBERS(begin_import)(enum Import at_best) {
  const union Outer outer = {.call = FIBERS(call), .import = FIBERS(import)};
  if (at_best == MAY_WAIT)
    FIBERS(import) = outer.call && !outer.import ? MAY_WAIT : CANNOT_WAIT;
  else
    FIBERS(import) = outer.call || outer.import ? PLAIN_IMPORT : at_best;
  return outer.bits;
}

// The host has caught the traps of these.
FOR_LINKER void FIBERS(abandon_inner_calls)(uint64_t bits) {
  const union Outer outer = {bits};
  while (FIBERS(call) != outer.call) {
    if (!FIBERS(call) || FIBERS(call)->will_wait)
      FIBERS(fail)("the host has suspended a call that a trap had ended, or "
                   "returned from its imports out of order");
    FIBERS(abandon_innermost)();
  }
}

FOR_LINKER void FIBERS(end_import)(uint64_t bits, enum Type result) {
  const union Outer outer = {bits};
  FIBERS(import) = outer.import;
  if (outer.call && !outer.import && outer.call->will_wait) {
    FIBERS(current)->state = WAITS_FOR_HOST;
    outer.call->awaited_type = result;
    suspend_for(NULL, NULL);
  }
}

FOR_LINKER unsigned FIBERS(host_suspend)(void) {
  if (FIBERS(import) == CANNOT_WAIT)
    FIBERS(refuse_host)();
  if (FIBERS(import) != MAY_WAIT)
    FIBERS(fail)("the host called wasmlower_suspend outside an import that is "
                 "marked user_fiber_suspendpoint");
  FIBERS(call)->will_wait = true;
  return ((OwnCall *)FIBERS(call))->number;
}

FOR_LINKER int FIBERS(host_is_suspended)(void) { return has_suspended; }

// The host exports this if it wants it.
Fiber *wasmlower_suspended_fiber(unsigned call) {
  const OwnCall *const own = *find_waiting(call);
  // Null would stand for the running fiber. This one has no frames.
  static Fiber none;
  return own ? own->call.waiting : &none;
}

static OwnCall *take_waiting(unsigned number) {
  OwnCall **const link = find_waiting(number);
  OwnCall *const own = *link;
  if (!own)
    FIBERS(fail)("the host named a call that has finished, or is running");
  *link = own->next, waiting_count--;
  return own;
}

FOR_LINKER void FIBERS(host_cancel)(unsigned call) {
  OwnCall *const own = take_waiting(call);
  own->call.fiber.seal = 0;
  FIBERS(free_stack)(&own->call);
  FIBERS(choose_stack)();
}

static void FIBERS(resume)(unsigned call, enum Type type) {
  OwnCall *const own = take_waiting(call);
  if (own->call.awaited_type != (int)type)
    FIBERS(fail)("the host resumed a call with a value of another type than "
                 "its import returns");
  FIBERS(enter_call)(&own->call, own->call.waiting);
  FIBERS(end_waiting_call)(own);
}

FOR_LINKER void FIBERS(host_resume)(unsigned call) {
  FIBERS(resume)(call, NOTHING);
}

#define DEFINE_FOR(name, Value, type)                                          \
  FOR_LINKER void FIBERS(host_resume_##name)(unsigned call, Value value) {     \
    FIBERS(result_##name) = value;                                             \
    FIBERS(resume)(call, type);                                                \
  }                                                                            \
  FOR_LINKER Value FIBERS(host_result_##name)(void) {                          \
    return FIBERS(result_##name);                                              \
  }

DEFINE_FOR(i32, int32_t, I32)
DEFINE_FOR(i64, int64_t, I64)
DEFINE_FOR(f32, float, F32)
DEFINE_FOR(f64, double, F64)
