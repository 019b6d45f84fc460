// A warning can be silenced or made an error by its name, for the build or for
// a function. swapcontext needs no mark.
// DEFINE: %{compile} = %native -g -O2 -c %s -o %t.o
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error: --check-prefixes
// RUN: %{compile} %{check}=LOCK,POINTER,INSISTS
// RUN: %{compile} -mllvm -wasmlower-fiber-warn=no-held-lock %{check}=POINTER,INSISTS
// RUN: %{compile} -mllvm -wasmlower-fiber-warn=no-all,held-lock %{check}=LOCK,INSISTS
// RUN: %{compile} -mllvm -wasmlower-fiber-quiet %{check}=INSISTS
// RUN: not %{compile} -mllvm -wasmlower-fiber-warn=error=held-lock %{check}=LOCK,POINTER,INSISTS,FAILS
// RUN: not %{compile} -DWORDS='"error=held-lock"' %{check}=LOCK,POINTER,INSISTS,FAILS
// RUN: not %{compile} -mllvm -wasmlower-fiber-warn=no-lock %{check}=UNKNOWN
// RUN: not %{compile} -DWORDS='"no-lock"' %{check}=UNKNOWN
// RUN: %native -O2 -S -emit-llvm %s -o - | not grep llvm.global.annotations

#include <pthread.h>
#include <ucontext.h>
#include <wasmlower/fiber.h>

#ifndef WORDS
#define WORDS "held-lock"
#endif

ucontext_t own, scheduler;
pthread_mutex_t mutex;
__thread int slot;

int pointer(void (*callback)(void)) {
  int *saved = &slot;
  callback();
  *saved = 1;
  swapcontext(&own, &scheduler);
  // POINTER: names.c:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
  return *saved;
}

void locked(void) {
  pthread_mutex_lock(&mutex);
  // LOCK: names.c:[[@LINE+1]]:{{.*}} warning: {{.*}} [held-lock]
  swapcontext(&own, &scheduler);
}

WASMLOWER_FIBER_WARN("no-held-lock, no-saved-pointer") int silenced(void) {
  int *saved = &slot;
  pthread_mutex_lock(&mutex);
  swapcontext(&own, &scheduler);
  return *saved;
}

WASMLOWER_FIBER_WARN(WORDS) void insists(void) {
  pthread_mutex_lock(&mutex);
  // INSISTS: names.c:[[@LINE+1]]:{{.*}} warning: {{.*}} [held-lock]
  swapcontext(&own, &scheduler);
}

// FAILS: names.c:{{.*}} error: {{.*}} `held-lock` warning {{.*}} treated as
// UNKNOWN: error: {{.*}} unknown warning `no-lock`; use saved-pointer, held-lock,
