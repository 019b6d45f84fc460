// What replaces a call keeps its line.
// RUN: %clang -g -S -emit-llvm -mllvm -enable-emscripten-sjlj %s -o - | FileCheck %s

int setjmp(void *) __attribute__((returns_twice));
void work(void);

void protect(void *env) {
  // CHECK: call void @__wasm_setjmp({{.*}}, !dbg [[SETJMP:![0-9]+]]
  // CHECK: @__invoke_void(ptr @work), !dbg [[WORK:![0-9]+]]
  // CHECK-DAG: [[SETJMP]] = !DILocation(line: [[@LINE+2]],
  // CHECK-DAG: [[WORK]] = !DILocation(line: [[@LINE+2]],
  if (!setjmp(env))
    work();
}
