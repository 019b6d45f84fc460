// A library that is loaded later has its thread-locals in a block that each
// thread allocates at its first access. That must preserve the registers and
// the stack of a leaf function, and two variables must stay apart.
// DEFINE: %{library} = %native -O2 -fPIC -shared -DLIBRARY -mllvm -wasmlower-fiber=all %s -o %t.so
// RUN: clang -O2 %s -pthread -o %t
// RUN: %{library} && %t %t.so
// RUN: %{library} -fuse-ld=lld -masm=intel && %t %t.so
// RUN: %{library} -fno-integrated-as && %t %t.so

#ifdef LIBRARY
// Too large for the room that the loader keeps beside the program's own.
__thread char large[1 << 16];
static __thread double one = 1;
__thread double two = 2;

double leaf(double a, double b, int index) {
  volatile double on_stack[4] = {a, b, a, b};
  large[index]++;
  for (int step = 0; step < index; step++)
    step % 2 ? (one += a) : (two += b);
  return a * one + b * two + on_stack[index % 4] + large[index];
}
#else
#include <dlfcn.h>
#include <pthread.h>

static double (*leaf)(double, double, int);

static void *differs(void *unused) {
  return (void *)(long)(leaf(3, 5, 3) != 3 * 4 + 5 * 12 + 5 + 1);
}

int main(int argc, char **argv) {
  leaf = dlsym(dlopen(argv[1], RTLD_NOW), "leaf");
  pthread_t thread;
  void *failed;
  pthread_create(&thread, 0, differs, 0);
  pthread_join(thread, &failed);
  return failed || differs(0);
}
#endif
