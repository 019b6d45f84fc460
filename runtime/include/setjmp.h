/* setjmp and longjmp for the portable mechanism. The plugin replaces each use,
   so none of these has a definition. */
#ifndef WASMLOWER_SETJMP_H
#define WASMLOWER_SETJMP_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct __jmp_buf_tag {
  void *__frame;
  int __label;
  int __serial;
} jmp_buf[1], sigjmp_buf[1];

int setjmp(jmp_buf) __attribute__((__returns_twice__, __nothrow__));
int _setjmp(jmp_buf) __attribute__((__returns_twice__, __nothrow__));
void longjmp(jmp_buf, int) __attribute__((__noreturn__, __nothrow__));
void _longjmp(jmp_buf, int) __attribute__((__noreturn__, __nothrow__));
void siglongjmp(sigjmp_buf, int) __attribute__((__noreturn__, __nothrow__));

#define setjmp setjmp

/* Wasm has no signal mask to save. */
#define sigsetjmp(__buffer, __saves_mask)                                      \
  setjmp(((void)(__saves_mask), (__buffer)))
#define siglongjmp siglongjmp

#ifdef __cplusplus
}
#endif

#endif
