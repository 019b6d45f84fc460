/* Marks a function that may return on another thread than it was called on. */
#ifndef WASMLOWER_FIBER_H
#define WASMLOWER_FIBER_H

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

#endif
