// The functions of <ucontext.h>.
//
// A context is one of two things. One that getcontext saved is a jmp_buf. One
// from makecontext or swapcontext names a suspension of a fiber by its ticket.
#include "switch.h"

#include <stdarg.h>
#include <stdlib.h>
#include <ucontext.h>
#include <wasmlower/fiber.h>

enum { MOST_ARGUMENTS = 12 };

// A function's *shape* is twice the number of its parameters, plus 1 if it has
// a result. Any type that needs more than words has a larger one, and a
// function that the host has added to the table has a negative one.
int FIBERS(shape_of)(void (*function)(void));

typedef struct {
  Fiber fiber;
  void (*function)(void);
  const ucontext_t *link;
  int shape, arguments[MOST_ARGUMENTS];
} ContextFiber;

static unsigned last_ticket;

static inline void name_suspension(ucontext_t *context, Fiber *fiber) {
  // A running fiber has the ticket 0.
  fiber->ticket = last_ticket = last_ticket + 1 ?: 1;
  context->uc_mcontext.__fiber = fiber;
  context->uc_mcontext.__ticket = fiber->ticket;
}

__attribute__((always_inline)) static int resume(const ucontext_t *context) {
  const mcontext_t *const saved = &context->uc_mcontext;
  Fiber *const fiber = saved->__fiber;
  if (!fiber) {
    if (!saved->__place->__frame)
      FIBERS(fail)("cannot switch to a context that nothing has saved; "
                   "getcontext saves one only if it is called directly");
    wasmlower_longjmp_to_any_fiber(((mcontext_t *)saved)->__place, 1);
    // A jump within this fiber leaves the frames that swapcontext would save.
    if (!FIBERS(frame))
      FIBERS(current)->ticket = 0;
    return 0;
  }
  if (fiber != FIBERS(current) || fiber->state == FINISHED)
    check_can_resume(fiber);
  if (fiber->ticket != saved->__ticket)
    FIBERS(fail)("cannot switch to a context that has been resumed already");
  suspend_for(fiber, NULL);
  return 0;
}

// Not inlined into `start`, whose frame the linker must be free to save. That
// calls it by this name, so as not to be seen by a --wrap of the public one.
__attribute__((noinline)) static int set_context(const ucontext_t *context) {
  current_fiber();
  return resume(context);
}

int setcontext(const ucontext_t *context) { return set_context(context); }

int swapcontext(ucontext_t *saved, const ucontext_t *next) {
  name_suspension(saved, current_fiber());
  return resume(next);
}

// The macro of this name calls this, and then saves a place to come back to.
// Without that, the context is good only for makecontext.
int(getcontext)(ucontext_t *context) {
  context->uc_mcontext.__fiber = NULL;
  context->uc_mcontext.__place->__frame = NULL;
  return 0;
}

Fiber *wasmlower_context_fiber(const ucontext_t *context) {
  const mcontext_t *const saved = &context->uc_mcontext;
  // Null would stand for the running fiber. This one cannot be scanned.
  static Fiber none;
  return saved->__fiber ?: FIBERS(owner_of)(saved->__place) ?: &none;
}

// Wasm calls a function only by its exact type.
static void call(void (*function)(void), int shape, const int *a) {
#define CASE(n, types, ...)                                                    \
  case 2 * n:                                                                  \
    return ((void(*) types)function)(__VA_ARGS__);                             \
  case 2 * n + 1:                                                              \
    return (void)((int(*) types)function)(__VA_ARGS__)
#define THREE int, int, int
#define FROM(n) a[n], a[n + 1], a[n + 2]
  switch (shape) {
    CASE(0, (void));
    CASE(1, (int), a[0]);
    CASE(2, (int, int), a[0], a[1]);
    CASE(3, (THREE), FROM(0));
    CASE(4, (THREE, int), FROM(0), a[3]);
    CASE(5, (THREE, int, int), FROM(0), a[3], a[4]);
    CASE(6, (THREE, THREE), FROM(0), FROM(3));
    CASE(7, (THREE, THREE, int), FROM(0), FROM(3), a[6]);
    CASE(8, (THREE, THREE, int, int), FROM(0), FROM(3), a[6], a[7]);
    CASE(9, (THREE, THREE, THREE), FROM(0), FROM(3), FROM(6));
    CASE(10, (THREE, THREE, THREE, int), FROM(0), FROM(3), FROM(6), a[9]);
    CASE(11, (THREE, THREE, THREE, int, int), FROM(0), FROM(3), FROM(6), a[9],
         a[10]);
    CASE(12, (THREE, THREE, THREE, THREE), FROM(0), FROM(3), FROM(6), FROM(9));
  }
}

static void start(Fiber *fiber) {
  const ContextFiber *const own = (ContextFiber *)fiber;
  call(own->function, own->shape, own->arguments);
  if (!own->link)
    exit(EXIT_SUCCESS);
  fiber->state = FINISHED;
  set_context(own->link);
}

void makecontext(ucontext_t *context, void (*function)(void), int count, ...) {
  if (count < 0 || count > MOST_ARGUMENTS)
    FIBERS(fail)("makecontext takes at most 12 arguments for its function");
  const int shape = FIBERS(shape_of)(function);
  if (shape > 2 * MOST_ARGUMENTS + 1)
    FIBERS(fail)("the parameters and the result of a function for makecontext "
                 "must be ints or pointers, with at most 12 parameters");
  const stack_t *const stack = &context->uc_stack;
  ContextFiber *const own = (ContextFiber *)FIBERS(create_on)(
      stack->ss_sp, stack->ss_size, sizeof(ContextFiber), start);
  own->function = function;
  own->link = context->uc_link;
  own->shape = shape < 0 ? 2 * count : shape;
  va_list list;
  va_start(list, count);
  for (int index = 0; index < MOST_ARGUMENTS; index++)
    own->arguments[index] = index < count ? va_arg(list, int) : 0;
  va_end(list);
  name_suspension(context, &own->fiber);
}
