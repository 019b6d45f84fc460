/* Backtraces that follow coroutines to their awaiters. docs/async-trace.md is
   the manual. Compile each file with async-trace.cfg, which also supplies these
   functions. */
#ifndef WASMLOWER_ASYNC_TRACE_H
#define WASMLOWER_ASYNC_TRACE_H

#include <stddef.h>

#ifdef __cplusplus
#include <exception>

extern "C" {
#endif

/* As `backtrace`, but each running coroutine is followed by its awaiters,
   innermost first. An awaiter's address, less one, lies on the line of its
   `co_await`. Returns how many addresses it has stored. This function and the
   next three are safe in a signal handler. */
size_t wasmlower_async_backtrace(void **addresses, size_t capacity);

/* Stores the frame of each suspended coroutine, which is the address in its
   handle. Returns how many there are, which may exceed the capacity, or
   SIZE_MAX if the process is out of file descriptors. */
size_t wasmlower_async_suspended(void **frames, size_t capacity);

/* Stores where the coroutine with that frame is suspended, and then its
   awaiters. Returns how many addresses it has stored, which is 0 if no
   coroutine is suspended there. */
size_t wasmlower_async_backtrace_of(const void *frame, void **addresses,
                                    size_t capacity);

/* The frame of the coroutine that awaits this one, or null if none is known. */
void *wasmlower_async_awaiter(const void *frame);

/* Stands in a trace where a coroutine seems to have an awaiter that cannot be
   confirmed. It lies in a function, so that a symboliser prints that name. */
#define WASMLOWER_ASYNC_CUT_SHORT                                              \
  ((void *)((char *)wasmlower_async_chain_cut_short + 1))
void wasmlower_async_chain_cut_short(void);

#ifdef __cplusplus
/* Stores the trace of the `throw` that made an exception. Returns how many
   addresses it has stored, which is 0 if none was recorded. A program that
   calls this records a trace at each throw. */
size_t wasmlower_async_throw_backtrace(const std::exception_ptr &exception,
                                       void **addresses, size_t capacity);
}
#endif

#endif
