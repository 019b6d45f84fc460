// No address is carried over an instruction that runs code without being a
// call.
// RUN: %native -O2 -S -emit-llvm --target=x86_64-pc-windows-msvc -mllvm -wasmlower-fiber=all %s -o - | FileCheck %s

struct Error {
  Error(const Error &);
  ~Error();
};
extern "C" {
extern __thread int counter;
void work();

// CHECK-LABEL: @jumps(
// CHECK:       callbr
// CHECK:       @wasmlower.thread_local
// CHECK:       ret i32
int jumps() {
  counter = 1;
  asm goto("" ::: "memory" : failed);
  return counter;
failed:
  return -1;
}

// The end of a handler destroys the exception.
// CHECK-LABEL: @leaves_handler(
// CHECK:       catchret
// CHECK-NOT:   phi ptr
// CHECK:       ret void
void leaves_handler() {
  try {
    work();
    counter = 1;
  } catch (Error &) {
    counter = 2;
  }
  counter *= 3;
}

// Its start copies it.
// CHECK-LABEL: @enters_handler(
// CHECK:       catchpad
// CHECK-NEXT:  @wasmlower.thread_local
void enters_handler() {
  struct Scope {
    ~Scope() { counter += 5; }
  };
  try {
    Scope scope;
    work();
  } catch (Error copy) {
    counter += 7;
  }
}
}
