// A thread-local's address is followed through objects and callees, however the
// target passes those.
// DEFINE: %{check} = -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %native %{check}
// RUN: %native --target=aarch64-linux-gnu %{check}
// RUN: %native --target=i686-linux-gnu %{check}

#include <wasmlower/fiber.h>
WASMLOWER_SUSPENDPOINT void yield();
thread_local int slot;

struct Context {
  long id;
  int *owner;
};
static void find(int **result) { *result = &slot; }

int stored_by_callee() {
  int *mine;
  find(&mine);
  yield();
  // CHECK:      :[[@LINE+3]]:{{.*}} warning: {{.*}} `slot`{{.*}} [saved-pointer]
  // CHECK-NEXT: :[[@LINE-7]]:{{.*}} note: the address is taken here
  // CHECK-NEXT: :[[@LINE-3]]:3: note: the fiber may suspend here, in `yield`
  return *mine;
}

int copied() {
  Context first{1, &slot};
  Context copy = first;
  yield();
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  return *copy.owner;
}

int captured() {
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  auto read = [mine = &slot] { return *mine; };
  int before = read();
  yield();
  return before + read();
}

Context make() { return {1, &slot}; }
int returned() {
  Context context = make();
  yield();
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  return *context.owner;
}

class Handle {
  int *pointer;

public:
  explicit Handle(int *pointer) : pointer(pointer) {}
  void reset(int *other) { pointer = other; }
  int *get() const { return pointer; }
};
int encapsulated() {
  Handle handle(&slot);
  yield();
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  return *handle.get();
}

int *remembered;
static void remember() { remembered = &slot; }
int global() {
  remember();
  yield();
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  return *remembered;
}

// None of these is a fault.
int found_again() {
  int *mine;
  find(&mine);
  yield();
  find(&mine);
  return *mine;
}
int other_field_or_new_value(const Context &fresh) {
  Context first{1, &slot};
  Context copy = first;
  yield();
  first = fresh;
  return copy.id + *first.owner;
}
int other_object(int *plain) {
  Handle mine(&slot), theirs(plain);
  int before = *mine.get();
  yield();
  mine.reset(&slot);
  return before + *theirs.get() + *mine.get();
}
