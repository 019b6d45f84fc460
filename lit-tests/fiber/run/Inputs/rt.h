/* Interface of a tiny fiber runtime: one fiber, two threads that take turns.
   Every fiber_yield() returns on the other thread, so results are
   deterministic. */
#ifndef RT_H
#define RT_H
#include <wasmlower/fiber.h>
#define SUSPENDPOINT WASMLOWER_SUSPENDPOINT
#ifdef __cplusplus
extern "C" {
#endif
SUSPENDPOINT void fiber_yield(void);
/* Suspends, then returns the index (0 or 1) of the thread it resumed on. */
SUSPENDPOINT int fiber_yield_index(void);
/* Index of the running thread. Never suspends. */
int rt_thread_index(void);
/* Hides a pointer from the optimiser. Never suspends. */
void *rt_opaque(const volatile void *p);
/* Supplied by each case. The body starts on thread 0 and returns its error
 * count. */
void case_thread_init(int index);
int case_body(void);
#ifdef __cplusplus
}
#endif
#endif
