/* Marks for functions that may suspend a fiber, and fibers for Wasm. */
#ifndef WASMLOWER_FIBER_H
#define WASMLOWER_FIBER_H

/* Marks a function that may return on another thread than it was called on, or
 * a Wasm import in which the host may suspend the program. */
#if !defined(__clang__)
#define WASMLOWER_SUSPENDPOINT
#elif defined(user_fiber_suspendpoint)
/* wasmlower-cc makes the attribute a macro. */
#define WASMLOWER_SUSPENDPOINT __attribute__((user_fiber_suspendpoint))
#elif __has_attribute(user_fiber_suspendpoint)
#define WASMLOWER_SUSPENDPOINT __attribute__((user_fiber_suspendpoint))
#else
/* The plugin reads this too, except on a virtual method that another file
 * defines. */
#define WASMLOWER_SUSPENDPOINT                                                 \
  __attribute__((annotate("user_fiber_suspendpoint")))
#endif

/* Chooses warnings for one function, with the words of -wasmlower-fiber-warn:
 * WASMLOWER_FIBER_WARN("no-held-lock") void flush(void); */
#ifdef __clang__
#define WASMLOWER_FIBER_WARN(words)                                            \
  __attribute__((annotate("wasmlower-fiber-warn=" words)))
#else
#define WASMLOWER_FIBER_WARN(words)
#endif

#ifndef __WASMLOWER_FIBERS__
#define WASMLOWER_NEVER_SUSPENDS
#define WASMLOWER_LONGJMPS_STAY_IN_FIBER
#else /* portable-fibers.cfg */

/* Marks a function during which no switch happens, so that its callers need
 * not be able to save their frames. The program stops if that is wrong. */
#define WASMLOWER_NEVER_SUSPENDS                                               \
  __attribute__((noinline, annotate("wasmlower_never_suspends")))

/* Write this once, outside any function, if no longjmp goes to another fiber.
 * A longjmp then does not count as a switch. The program stops if it is one. */
#define WASMLOWER_LONGJMPS_STAY_IN_FIBER                                       \
  __attribute__((used, weak)) void wasmlower_longjmps_stay_in_fiber(void) {}

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wasmlower_fiber wasmlower_fiber;
struct ucontext_t;

/* A fiber's function gets the value of the first switch to it. It returns the
 * fiber to go on with, whose own switch then returns null. */
typedef wasmlower_fiber *wasmlower_fiber_function(void *value);

/* Makes a fiber that has not started. It lives in its stack, so to free the
 * stack is to free the fiber, whether it has finished or not. */
wasmlower_fiber *wasmlower_fiber_create(void *stack, size_t size,
                                        wasmlower_fiber_function *function);

/* The running fiber. Each call of an export that may switch starts as one. */
wasmlower_fiber *wasmlower_fiber_current(void);

/* Suspends the running fiber, and has the target's own switch return `value`.
 */
void *wasmlower_fiber_switch(wasmlower_fiber *target, void *value);

int wasmlower_fiber_is_finished(const wasmlower_fiber *fiber);

/* The fiber that a switch to this context would resume. */
wasmlower_fiber *wasmlower_context_fiber(const struct ucontext_t *context);

/* The offset in the module's file of the call at which one of a fiber's saved
 * functions waits. The innermost has depth 0, and past the outermost the result
 * is 0. Null stands for the running fiber, whose saved functions are the
 * callers of those in the engine's own backtrace. */
size_t wasmlower_fiber_caller(const wasmlower_fiber *fiber, size_t depth);

/* Calls `visit` for each range of memory that holds a value of the fiber, also
 * one that is in a Wasm local. The ranges are aligned for pointers. Null stands
 * for the running fiber, and to scan that counts as a switch. */
void wasmlower_fiber_scan(const wasmlower_fiber *fiber,
                          void (*visit)(void *begin, void *end, void *data),
                          void *data);

/* 0 if the scan would stop the program, because the fiber has values in a call
 * of the host that has called back, or on another thread. */
int wasmlower_fiber_can_scan(const wasmlower_fiber *fiber);

/* The whole of the stack that the caller is on. It grows down from `high`. */
void wasmlower_stack_bounds(void **low, void **high);

/* A size of stack that would have been enough for the fiber so far. Null stands
 * for the running fiber. */
size_t wasmlower_fiber_stack_used(const wasmlower_fiber *fiber);

/* The linker looks for this. WASMLOWER_LONGJMPS_STAY_IN_FIBER defines it. */
void wasmlower_longjmps_stay_in_fiber(void);

#ifdef __cplusplus
}
#endif

#endif
#endif
