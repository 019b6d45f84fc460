// What wasmlower-profile loads into a program. Each thread has a timer of its
// own CPU time, and sends a trace to the profiler's socket when that expires.
//
// A message is a list of C strings: the sample's weight, and then a file and an
// offset for each frame.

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

enum { MOST_FRAMES = 1024, LONGEST_MESSAGE = 1 << 16 };

#ifdef __x86_64__
#define NEXT_INSTRUCTION(context)                                              \
  ((void *)(context)->uc_mcontext.gregs[REG_RIP])
#else
#define NEXT_INSTRUCTION(context) ((void *)(context)->uc_mcontext.pc)
#endif

// The stack that a signal finds may be a small fiber's.
struct thread {
  timer_t timer;
  void *(*start)(void *), *argument;
  void *trace[MOST_FRAMES];
  char message[LONGEST_MESSAGE];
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
#if __GLIBC_PREREQ(2, 35)
  struct dl_find_object object;
  if (_dl_find_object(address, &object) == 0) {
    file = *object.dlfo_link_map->l_name ? object.dlfo_link_map->l_name
                                         : executable;
    address -= object.dlfo_link_map->l_addr;
  }
#endif
  end = stpcpy(end, file == *previous ? "" : file) + 1;
  *previous = file;
  return append_number(end, (size_t)address);
}

static void take_sample(int, siginfo_t *info, void *context) {
  if (info->si_code != SI_TIMER)
    return;
  int error = errno;
  struct thread *thread = info->si_value.sival_ptr;
  size_t count = wasmlower_async_backtrace(thread->trace, MOST_FRAMES),
         first = 0;
  while (first < count &&
         thread->trace[first] != NEXT_INSTRUCTION((ucontext_t *)context))
    first++;
  char *end = append_number(thread->message, 1 + info->si_overrun);
  const char *file = NULL,
             *limit = thread->message + LONGEST_MESSAGE - PATH_MAX - 32;
  // A return address may be on the line after its call.
  for (size_t i = first; i < count && end < limit; i++)
    end = append_frame(end, (char *)thread->trace[i] - (i > first), &file);
  // A socket that stayed open might be closed by the program, and its number
  // used again. libc's wrappers would let the thread be cancelled here.
  int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  syscall(SYS_sendto, sender, thread->message, end - thread->message, 0,
          &profiler, sizeof profiler);
  syscall(SYS_close, sender);
  errno = error;
}

// Unlike the timer of `setitimer`, this one does not outlive an `exec` to kill
// the next program.
static void start_timer(struct thread *thread) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                           .sigev_signo = SIGPROF};
  event.sigev_value.sival_ptr = thread,
  event._sigev_un._tid = syscall(SYS_gettid);
  struct timespec period = {interval / 1000000000, interval % 1000000000};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) != 0)
    return free(thread);
  pthread_setspecific(key, thread);
  timer_settime(thread->timer, 0, &(struct itimerspec){period, period}, NULL);
  // A server often blocks every signal in its workers.
  sigset_t ours;
  sigemptyset(&ours), sigaddset(&ours, SIGPROF);
  pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}

static void stop_timer(void *thread) {
  timer_delete(((struct thread *)thread)->timer);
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
  struct thread *thread = path && nanoseconds ? malloc(sizeof *thread) : NULL;
  if (!thread ||
      readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
    return free(thread);
  strncpy(profiler.sun_path, path, sizeof profiler.sun_path - 1);
  struct sigaction action = {.sa_sigaction = take_sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGPROF, &action, NULL);
  pthread_key_create(&key, stop_timer);
  pthread_atfork(NULL, NULL, restart_after_fork);
  interval = atol(nanoseconds);
  start_timer(thread);
}
