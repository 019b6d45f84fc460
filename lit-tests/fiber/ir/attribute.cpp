// The attribute reaches the IR from every kind of function, and is an error on
// anything else.
// RUN: %native -Werror -S -emit-llvm %s -o - | FileCheck %s
// RUN: not %native -fsyntax-only -DMISPLACED %s 2>&1 | FileCheck %s --check-prefix=ERROR

#if !__has_attribute(user_fiber_suspendpoint)
#error the attribute is unknown
#endif
#define MARK __attribute__((user_fiber_suspendpoint))

// CHECK-NOT: llvm.global.annotations
// CHECK-DAG: define {{.*}} @_Z7definedv() [[DEFINED:#[0-9]+]]
// CHECK-DAG: declare {{.*}} @_Z8declaredv() [[DECLARED:#[0-9]+]]
// CHECK-DAG: declare {{.*}} @_ZN5Mutex4lockEv({{.*}}) [[DECLARED]]
// CHECK-DAG: define {{.*}} @_Z4waitIiEvT_({{.*}}) [[DEFINED]]
// CHECK-DAG: attributes [[DEFINED]] = {{.*}} "user_fiber_suspendpoint"
// CHECK-DAG: attributes [[DECLARED]] = {{.*}} "user_fiber_suspendpoint"
MARK void declared();
MARK void defined() {}
struct Mutex {
  MARK void lock();
  MARK virtual void one();
  MARK virtual void two();
};
template <typename T> MARK void wait(T) {}
void task(Mutex &mutex) {
  declared();
  mutex.lock();
  wait(1);
}

#ifdef MISPLACED
// ERROR-COUNT-5: error: 'user_fiber_suspendpoint' applies only to functions
MARK int variable;
MARK void (*pointer)();
struct MARK Type {};
typedef MARK void Alias();
void parameter(MARK int);
#endif
