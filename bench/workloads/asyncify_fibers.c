// <wasmlower/fiber.h> on Asyncify, with the least that switches.c needs. The
// scheduler is in Wasm, so no switch pays for a call of the host.
#include <wasmlower/fiber.h>

#define ASYNCIFY(name)                                                         \
  __attribute__((import_module("asyncify"), import_name(#name))) void name
ASYNCIFY(start_unwind)(void *);
ASYNCIFY(stop_unwind)(void);
ASYNCIFY(start_rewind)(void *);
ASYNCIFY(stop_rewind)(void);

extern char *volatile __attribute__((address_space(1))) __stack_pointer;

struct wasmlower_fiber {
  // Asyncify's two words come first.
  char *saved, *saved_limit;
  char *stack_pointer;
  wasmlower_fiber_function *function;
  int has_started;
};

static wasmlower_fiber *current, *next;
static void *passed;
static int is_rewinding, mode, size;
static unsigned result;

wasmlower_fiber *wasmlower_fiber_create(void *stack, size_t bytes,
                                        wasmlower_fiber_function *function) {
  wasmlower_fiber *fiber = stack;
  char *const middle = (char *)stack + bytes / 2;
  *fiber = (wasmlower_fiber){(char *)(fiber + 1), middle, (char *)stack + bytes,
                             function};
  return fiber;
}

wasmlower_fiber *wasmlower_fiber_current(void) { return current; }

void *wasmlower_fiber_switch(wasmlower_fiber *target, void *value) {
  if (is_rewinding) {
    is_rewinding = 0;
    stop_rewind();
    return passed;
  }
  next = target, passed = value;
  current->stack_pointer = __stack_pointer;
  start_unwind(current);
  return NULL;
}

unsigned consume(int mode, int size);

static wasmlower_fiber *run_main(void *) {
  return result = consume(mode, size), NULL;
}

unsigned bench(int chosen_mode, int chosen_size) {
  static _Alignas(16) char stack[64 * 1024];
  char *const own_stack = __stack_pointer;
  mode = chosen_mode, size = chosen_size;
  for (next = wasmlower_fiber_create(stack, sizeof stack, run_main); next;) {
    current = next, next = NULL;
    __stack_pointer = current->stack_pointer;
    if ((is_rewinding = current->has_started))
      start_rewind(current);
    current->has_started = 1;
    current->function(passed);
    stop_unwind();
  }
  __stack_pointer = own_stack;
  return result;
}
