// DEFINE: %{clang} = %clang -O2 -fplugin=%plugin -c %s -o %t.o -mllvm
// RUN: %{clang} -wasmlower-unwind=js -Rpass=wasm-lower -Rpass-missed=wasm-lower 2>&1 | FileCheck %s --check-prefixes=CHECK,JS
// RUN: %{clang} -wasmlower-unwind=portable -Rpass=wasm-lower 2>&1 | FileCheck %s
// RUN: %{clang} -wasmlower-unwind=js -fsave-optimization-record -foptimization-record-file=%t.yaml
// RUN: FileCheck %s --check-prefix=RECORD < %t.yaml
// RECORD-DAG: Name: MayUnwind
// RECORD-DAG: this call may throw: `outer` -> `inner` -> `elsewhere`
// RECORD-DAG: Name: NotOutlined
#define OPAQUE __attribute__((noinline))

extern "C" int setjmp(void *) __attribute__((returns_twice));
extern "C" void longjmp(void *, int) noexcept;
void elsewhere(), after() noexcept;

struct Cleanup {
  ~Cleanup() { after(); }
};

OPAQUE static void inner() { elsewhere(); }
OPAQUE static void outer() { inner(); }
OPAQUE inline void shared() { elsewhere(); }

void chain() {
  Cleanup cleanup;
  // CHECK-DAG: reasons.cpp:[[@LINE+2]]:3: remark: this call may throw: `outer` -> `inner` -> `elsewhere`, which is in another file
  // JS-DAG: reasons.cpp:[[@LINE+1]]:3: remark: this function keeps one wrapper per call, because outlining would save too few calls through JavaScript
  outer();
}

void copy() {
  Cleanup cleanup;
  // CHECK-DAG: reasons.cpp:[[@LINE+1]]:3: remark: this call may throw: `shared`, which the linker may take from another file
  shared();
}

void pointer(void (*callback)(), int size) {
  Cleanup cleanup;
  for (int i = 0; i < size; i++) {
    // CHECK-DAG: reasons.cpp:[[@LINE+2]]:5: remark: this call may throw: an unknown function, through a pointer
    // JS-DAG: reasons.cpp:[[@LINE+1]]:5: remark: one wrapper guards 1 call(s) from here on
    callback();
  }
}

OPAQUE static void jump(void *buffer) { longjmp(buffer, 1); }

void protect(void *buffer) {
  if (!setjmp(buffer))
    // CHECK-DAG: reasons.cpp:[[@LINE+1]]:5: remark: this call may longjmp: `jump` -> `{{.*}}longjmp` [
    jump(buffer);
}
