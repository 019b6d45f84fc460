// RUN: %native -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %native -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %native -Werror -mllvm -wasmlower-fiber-quiet -c %s -o %t.o

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT void yield();
void opaque(int * = nullptr);
void refresh(int **);
__attribute__((const)) int *status();
struct Log {
  int lines;
  void flush();
};
__thread int slot, *current;
__thread Log log;
struct Task {
  int id;
  int *cache;
};
static int *mine() { return &slot; }
static void waits() { yield(); }
static int *same(int *pointer) { return pointer; }

int pointer() {
  int *saved = &slot;
  yield();
  // CHECK: saved_pointers.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} derived from thread-local `slot` before a suspend
  return *saved;
}

void reference_in_loop() {
  int &saved = *mine();
  for (;;) {
    // CHECK: saved_pointers.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} `slot`
    saved = 1;
    waits();
  }
}

void field(Task *task, void (*callback)()) {
  task->cache = status();
  callback();
  int *copy = task->cache;
  // CHECK: saved_pointers.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} what `status` returns
  opaque(copy);
}

void Log::flush() {
  yield();
  // CHECK: saved_pointers.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} `log`
  lines = 0;
}
void method() { log.flush(); }

// None of these is a fault.
int before() {
  int *saved = &slot;
  int value = *saved;
  yield();
  return value;
}
int taken_again() {
  int *saved = &slot;
  yield();
  saved = &slot;
  return *saved;
}
int each_pass() {
  for (;;) {
    int *saved = &slot;
    *saved = 1;
    yield();
  }
}
int refreshed() {
  int *saved = &slot;
  yield();
  refresh(&saved);
  return *saved;
}
bool compared() {
  int *saved = &slot;
  yield();
  return saved == &slot;
}
int no_suspend() {
  int *saved = &slot;
  opaque();
  return *saved;
}
int other_path(bool waits) {
  int *saved = &slot;
  if (waits) {
    yield();
    return 0;
  }
  return *saved;
}
int kept_per_thread() {
  current = &slot;
  yield();
  return *current;
}
int other_pointer(int *plain) {
  *same(&slot) = 1;
  int *saved = same(plain);
  yield();
  return *saved;
}
