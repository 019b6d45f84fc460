// What the threads do when depends on nothing but the input.
// RUN: %lowered -O2 %s -o %t.wasm
//
// %wasi fails unless its three engines agree.
// RUN: %wasi --node %t.wasm races | FileCheck %s --check-prefix=RACES
// RACES: {{^[1-9][0-9]+}} changes of thread, in the order {{[0-9a-f]+$}}
//
// RUN: %wasi --node %t.wasm sleeps | FileCheck %s --check-prefix=SLEEPS
// SLEEPS: {{^}}a ba ca ba a bca a ba ca ba a bca{{$}}
//
// RUN: %wasi --node %t.wasm deadlines | FileCheck %s --check-prefix=DEADLINES
// DEADLINES: {{^}}123123123123{{$}}
//
// The order of the sleeps must not make one late, and nor must a thread that
// seldom polls.
// RUN: %wasi --node %t.wasm late | FileCheck %s --check-prefix=LATE
// LATE: beside short sleeps: in time
// LATE: beside slow work: in time
// LATE: beside polls: in time
//
// While all threads sleep, the host does.
// RUN: %python %S/Inputs/count_sleeps.py %t.wasm idle | FileCheck %s --check-prefix=IDLE
// IDLE: {{^[12]}} sleeps in the host
//
// A read lets the others run. Here the input comes only once one of those has
// written.
// RUN: %python %S/Inputs/answer.py %wasmi %t.wasm reads | FileCheck %s --check-prefix=READS
// RUN: %python %S/Inputs/answer.py %engine %t.wasm reads | FileCheck %s --check-prefix=READS
// RUN: %python %S/Inputs/answer.py %node --no-warnings %S/../ehsjlj/portable/Inputs/backtrace.mjs %t.wasm reads \
// RUN:   | FileCheck %s --check-prefix=READS
// RUN: %wasmi %t.wasm empty < /dev/null | FileCheck %s --check-prefix=EMPTY
// RUN: %engine %t.wasm empty < /dev/null | FileCheck %s --check-prefix=EMPTY
// EMPTY: read: nothing
// READS: read: answer 1
// READS-NEXT: read: answer 2
// READS-NEXT: polled: 0, and then 1
// READS-NEXT: read: answer 3
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_t start(void *(*function)(void *), intptr_t argument) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, (void *)argument);
  return thread;
}

static void in_three_threads(void *(*function)(void *)) {
  const pthread_t threads[] = {start(function, 1), start(function, 2),
                               start(function, 3)};
  for (int index = 0; index < 3; index++)
    pthread_join(threads[index], NULL);
}

static atomic_int last;
static atomic_uint changes, order;

static void *race(void *id) {
  for (unsigned step = 0; step < 20000; step++)
    if (atomic_exchange(&last, (intptr_t)id) != (intptr_t)id)
      changes++, order = order * 31 + step;
  return NULL;
}

static void *tick(void *period) {
  for (int time = 0; time < 12; time += (intptr_t)period) {
    usleep(200 * (intptr_t)period);
    printf(period == (void *)1 && time < 11 ? "%c " : "%c",
           'a' - 1 + (int)(intptr_t)period);
  }
  return NULL;
}

static void *wait_in_vain(void *id) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  for (int round = 0; round < 4; round++) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += 3000000;
    time.tv_sec += time.tv_nsec / 1000000000, time.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&never, &mutex, &time);
    printf("%d", (int)(intptr_t)id);
  }
  return NULL;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

// By the order of the sleeps alone, or by the slice alone, each would take all
// of its rounds.
enum { ROUNDS = 1000 };
static atomic_int is_stopped;

static void *work_slowly(void *rounds) {
  while (!is_stopped && ++*(int *)rounds < ROUNDS)
    for (const double end = now() + 0.002; now() < end;) {
    }
  return NULL;
}

static void *slowly_in_turn(void *rounds) {
  while (!is_stopped && ++*(int *)rounds < ROUNDS) {
    for (const double end = now() + 0.002; now() < end;) {
    }
    usleep(1);
  }
  return NULL;
}

static void *poll_slowly(void *rounds) {
  while (!*(volatile int *)&is_stopped && ++*(int *)rounds < ROUNDS) {
    for (const double end = now() + 0.002; now() < end;) {
    }
    poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, 0);
  }
  return NULL;
}

static void stop_soon(const char *name, void *(*function)(void *)) {
  int rounds = is_stopped = 0;
  const pthread_t thread = start(function, (intptr_t)&rounds);
  usleep(10000), is_stopped = 1, pthread_join(thread, NULL);
  printf("beside %s: %s\n", name, rounds < ROUNDS ? "in time" : "late");
}

static void *doze(void *unused) { return usleep(50000), NULL; }

static void *ask(void *unused) {
  return usleep(20000), puts("?"), fflush(stdout), NULL;
}

static void read_answer(void) {
  char line[20] = "";
  const int size = read(STDIN_FILENO, line, sizeof line - 1);
  printf("read: %s", size > 0 ? line : "nothing\n");
}

static void reads(void) {
  start(ask, 0), read_answer();
  puts("?"), fflush(stdout), read_answer();
  struct pollfd input = {STDIN_FILENO, POLLIN};
  const int early = poll(&input, 1, 1);
  start(ask, 0);
  printf("polled: %d, and then %d\n", early, poll(&input, 1, -1));
  read_answer();
}

int main(int count, char **arguments) {
  if (!strcmp(arguments[1], "races"))
    in_three_threads(race),
        printf("%u changes of thread, in the order %x\n", changes, order);
  if (!strcmp(arguments[1], "sleeps"))
    in_three_threads(tick), puts("");
  if (!strcmp(arguments[1], "late"))
    stop_soon("short sleeps", slowly_in_turn),
        stop_soon("slow work", work_slowly), stop_soon("polls", poll_slowly);
  if (!strcmp(arguments[1], "deadlines"))
    in_three_threads(wait_in_vain), puts("");
  if (!strcmp(arguments[1], "empty"))
    start(doze, 0), read_answer();
  if (!strcmp(arguments[1], "idle"))
    pthread_join(start(doze, 0), NULL);
  if (!strcmp(arguments[1], "reads"))
    reads();
}
