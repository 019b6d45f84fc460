/* A thread-local holding the index of its thread, read by value and by address.
 */
#include "rt.h"
__thread int slot;
void case_thread_init(int index) { slot = index; }
#define STALE()                                                                \
  ((slot != rt_thread_index()) +                                               \
   (*(int *)rt_opaque(&slot) != rt_thread_index()))
