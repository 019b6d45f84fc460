// What wasmlower-profile loads into a program. Each thread has a timer of its
// own CPU time, and sends a trace to the profiler's socket when that expires.
//
// A message is a list of C strings: a file and an offset for each frame, and
// then the nanoseconds that the sample stands for.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <wasmlower/async_trace.h>

#include "loader.h"

enum { MOST_FRAMES = 1024, LONGEST_MESSAGE = 1 << 16, SECOND = 1000000000 };

#ifdef __x86_64__
#define NEXT_INSTRUCTION(context)                                              \
  ((void *)(context)->uc_mcontext.gregs[REG_RIP])
#else
#define NEXT_INSTRUCTION(context) ((void *)(context)->uc_mcontext.pc)
#endif

struct thread {
  timer_t timer;
  // Its CPU time when the program last ran on, in nanoseconds.
  long resumed;
  void *(*start)(void *), *argument;
  void *trace[MOST_FRAMES];
  // The last sample.
  char message[LONGEST_MESSAGE], *end;
  // The stack that a signal finds may be a small fiber's.
  char stack[1 << 16];
};

static struct sockaddr_un profiler = {.sun_family = AF_UNIX};
static long interval;
static char executable[PATH_MAX];
static pthread_key_t key;

// `printf` is not safe in a signal handler.
static char *append_number(char *end, size_t number) {
  for (int shift = 60; shift >= 0; shift -= 4)
    if (number >> shift || shift == 0)
      *end++ = "0123456789abcdef"[number >> shift & 15];
  *end = 0;
  return end + 1;
}

// The file is empty where it is that of the frame before, and `?` where there
// is none.
static char *append_frame(char *end, char *address, const char **previous) {
  const char *file = "?";
  const struct link_map *object = file_around(address);
  if (object) {
    file = *object->l_name ? object->l_name : executable;
    address -= object->l_addr;
  }
  end = stpcpy(end, file == *previous ? "" : file) + 1;
  *previous = file;
  return append_number(end, (size_t)address);
}

static long cpu_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

// The timer expires once, so the time that a sample takes is neither counted
// nor sampled.
static void resume(struct thread *thread, long delay) {
  thread->resumed = cpu_time();
  timer_settime(thread->timer, 0,
                &(struct itimerspec){{}, {delay / SECOND, delay % SECOND}},
                NULL);
}

static void send_sample(struct thread *thread, long nanoseconds) {
  char *end = append_number(thread->end, nanoseconds);
  // A socket that stayed open might be closed by the program, and its number
  // used again. libc's wrappers would let the thread be cancelled here.
  int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  syscall(SYS_sendto, sender, thread->message, end - thread->message, 0,
          &profiler, sizeof profiler);
  syscall(SYS_close, sender);
}

static void take_sample(int, siginfo_t *info, void *context) {
  struct thread *thread = info->si_value.sival_ptr;
  if (info->si_code != SI_TIMER)
    return;
  int error = errno;
  long elapsed = cpu_time() - thread->resumed;
  size_t count = wasmlower_async_backtrace(thread->trace, MOST_FRAMES), i = 0;
  while (i < count &&
         thread->trace[i] != NEXT_INSTRUCTION((ucontext_t *)context))
    i++;
  char *end = thread->message;
  const char *file = NULL, *limit = end + LONGEST_MESSAGE - 2 * (PATH_MAX + 64);
  // A return address may be on the line after its call.
  for (size_t first = i; i < count && end < limit; i++)
    end = append_frame(end, (char *)thread->trace[i] - (i > first), &file);
  if (i < count || count == MOST_FRAMES)
    end = append_frame(end, WASMLOWER_ASYNC_CUT_SHORT, &file);
  thread->end = end;
  send_sample(thread, elapsed);
  resume(thread, interval);
  errno = error;
}

// Unlike the timer of `setitimer`, this one does not outlive an `exec` to kill
// the next program.
static void start_timer(struct thread *thread) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                           .sigev_signo = SIGPROF};
  event.sigev_value.sival_ptr = thread,
  event._sigev_un._tid = syscall(SYS_gettid);
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) != 0)
    return;
  const char *file = NULL;
  thread->end = append_frame(thread->message, (char *)thread->start, &file);
  pthread_setspecific(key, thread);
  stack_t own = {.ss_sp = thread->stack, .ss_size = sizeof thread->stack}, old;
  if (sigaltstack(NULL, &old) == 0 && old.ss_flags & SS_DISABLE)
    sigaltstack(&own, NULL);
  // A server often blocks every signal in its workers.
  sigset_t ours;
  sigemptyset(&ours), sigaddset(&ours, SIGPROF);
  pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
  // A thread may not live for a whole interval.
  resume(thread, 1);
}

// The time since the last sample goes to that sample, or if there was none, to
// the thread's function.
static void stop_timer(void *data) {
  struct thread *thread = data;
  timer_delete(thread->timer);
  send_sample(thread, cpu_time() - thread->resumed);
  stack_t none = {.ss_flags = SS_DISABLE}, old;
  if (sigaltstack(NULL, &old) == 0 && old.ss_sp == thread->stack)
    sigaltstack(&none, NULL);
  free(thread);
}

static void restart_after_fork(void) {
  struct thread *thread = pthread_getspecific(key);
  pthread_setspecific(key, NULL);
  if (thread)
    start_timer(thread);
}

static void *run_thread(void *data) {
  struct thread *thread = data;
  void *(*start)(void *) = thread->start, *argument = thread->argument;
  start_timer(thread);
  [[clang::musttail]] return start(argument);
}

[[gnu::visibility("default")]] int
pthread_create(pthread_t *id, const pthread_attr_t *attributes,
               void *(*start)(void *), void *argument) {
  __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
  struct thread *thread = interval ? malloc(sizeof *thread) : NULL;
  if (!thread)
    return next(id, attributes, start, argument);
  thread->start = start, thread->argument = argument;
  int error = next(id, attributes, run_thread, thread);
  if (error)
    free(thread);
  return error;
}

[[gnu::constructor]] static void start_sampling(void) {
  const char *path = getenv("WASMLOWER_PROFILE_SOCKET");
  const char *nanoseconds = getenv("WASMLOWER_PROFILE_INTERVAL");
  struct thread *thread =
      path && nanoseconds ? calloc(1, sizeof *thread) : NULL;
  if (!thread ||
      readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
    return free(thread);
  strncpy(profiler.sun_path, path, sizeof profiler.sun_path - 1);
  struct sigaction action = {.sa_sigaction = take_sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigaction(SIGPROF, &action, NULL);
  pthread_key_create(&key, stop_timer);
  pthread_atfork(NULL, NULL, restart_after_fork);
  interval = atol(nanoseconds);
  start_timer(thread);
}
