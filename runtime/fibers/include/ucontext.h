/* Contexts for portable-fibers.cfg, which behave as glibc's do. */
#ifndef WASMLOWER_UCONTEXT_H
#define WASMLOWER_UCONTEXT_H

#include <__typedef_sigset_t.h>
#include <setjmp.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef SIGSTKSZ
#define MINSIGSTKSZ 2048
#define SIGSTKSZ 8192
#endif

typedef struct sigaltstack {
  void *ss_sp;
  int ss_flags;
  size_t ss_size;
} stack_t;

typedef struct {
  struct wasmlower_fiber *__fiber;
  unsigned __ticket;
  jmp_buf __place;
} mcontext_t;

typedef struct ucontext_t {
  unsigned long uc_flags;
  struct ucontext_t *uc_link;
  stack_t uc_stack;
  mcontext_t uc_mcontext;
  /* Wasm has no signals, so nothing reads it. */
  sigset_t uc_sigmask;
} ucontext_t;

int getcontext(ucontext_t *);
int setcontext(const ucontext_t *);
int swapcontext(ucontext_t *, const ucontext_t *);
void makecontext(ucontext_t *, void (*)(void), int, ...);

static __inline__ struct __jmp_buf_tag *
__wasmlower_place_in(ucontext_t *__context) {
  getcontext(__context);
  return __context->uc_mcontext.__place;
}

static __inline__ int __wasmlower_succeed(int __ignored) {
  return (void)__ignored, 0;
}

/* It returns twice, so its caller must be lowered as a caller of setjmp. */
#define getcontext(__context)                                                  \
  __wasmlower_succeed(setjmp(__wasmlower_place_in(__context)))

#ifdef __cplusplus
}
#endif

#endif
