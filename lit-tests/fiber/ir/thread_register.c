// Assembly that reads a thread's register is not merged across a suspend, even
// if it is not volatile.
// DEFINE: %{compile} = %native -O2 -mllvm -wasmlower-fiber=all -S %s -o -
// RUN: %{compile} --target=x86_64-linux-gnu | FileCheck %s -DREAD=rdfsbase
// RUN: %{compile} --target=i686-linux-gnu | FileCheck %s -DREAD=%%gs:
// RUN: %{compile} --target=aarch64-linux-gnu | FileCheck %s -DREAD=TPIDR_EL0
// RUN: %{compile} --target=armv7a-linux-gnueabihf | FileCheck %s -DREAD=c13
// RUN: %{compile} --target=riscv64-linux-gnu | FileCheck %s -DREAD=tp
// RUN: %{compile} --target=riscv64-linux-gnu -DWITH_OFFSET | FileCheck %s -DREAD=tp
// RUN: %{compile} --target=riscv64-linux-gnu -DBY_BINDING | FileCheck %s -DREAD=tp
// RUN: %{compile} --target=powerpc64le-linux-gnu | FileCheck %s -DREAD=13

void fiber_yield(void);
void use(void *);

static inline void *self(void) {
#ifdef BY_BINDING
  register void *thread __asm__("tp");
  __asm__("" : "=r"(thread));
#else
  void *thread;
#endif
#if defined BY_BINDING
#elif defined WITH_OFFSET
  __asm__("add %0, %1, tp" : "=r"(thread) : "r"(16));
#elif defined __riscv
  __asm__("mv %0, tp" : "=r"(thread));
#elif defined __arm__
  __asm__("mrc p15, 0, %0, c13, c0, 3" : "=r"(thread));
#elif defined __aarch64__
  __asm__("mrs %0, tpidr_el0" : "=r"(thread));
#elif defined __x86_64__
  __asm__("rdfsbase %0" : "=r"(thread));
#elif defined __i386__
  __asm__("mov %%gs:0, %0" : "=r"(thread));
#else
  __asm__("mr %0, 13" : "=r"(thread));
#endif
  return thread;
}

// CHECK: work:
// CHECK: [[READ]]
// CHECK: fiber_yield
// CHECK: [[READ]]
// CHECK: use
void work(void) {
  use(self());
  fiber_yield();
  use(self());
}
