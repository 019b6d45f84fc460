// Runs a function on several fibers, which take turns.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#if defined(__cplusplus) && !defined(__wasm__)
#include <cxxabi.h>
// Natively the fibers of a thread share the state of their exceptions.
#define KEEPING_EXCEPTIONS(action)                                             \
  void *own[2];                                                                \
  memcpy(own, abi::__cxa_get_globals(), sizeof own);                           \
  memset((void *)abi::__cxa_get_globals(), 0, sizeof own);                     \
  action;                                                                      \
  memcpy((void *)abi::__cxa_get_globals(), own, sizeof own)
#else
#define KEEPING_EXCEPTIONS(action) action
#endif

enum { FIBERS = 3, STACK_SIZE = 1 << 17 };
static ucontext_t referee, players[FIBERS];
static int turn, is_waiting;

static void pass(void) {
  is_waiting = 1;
  KEEPING_EXCEPTIONS(swapcontext(&players[turn], &referee));
}

static void take_turns(void (*play)(int)) {
  int is_over[FIBERS] = {0};
  char *stacks = (char *)malloc(FIBERS * STACK_SIZE);
  for (int id = 0; id < FIBERS; id++) {
    getcontext(&players[id]);
    players[id].uc_stack.ss_sp = stacks + id * STACK_SIZE;
    players[id].uc_stack.ss_size = STACK_SIZE;
    players[id].uc_link = &referee;
    makecontext(&players[id], (void (*)(void))play, 1, id);
  }
  for (int left = FIBERS; left; turn = (turn + 1) % FIBERS)
    if (!is_over[turn]) {
      is_waiting = 0;
      swapcontext(&referee, &players[turn]);
      left -= is_over[turn] = !is_waiting;
    }
  free(stacks);
}
