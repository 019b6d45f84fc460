// Each thread destroys its thread-locals as it ends: before the values of its
// keys, and before static objects.
// REQUIRES: every-wasi
// RUN: %native --driver-mode=g++ -pthread %s -o %t && %t | FileCheck %s
// RUN: clang++ --target=wasm32-wasip1-threads -pthread --config=%portable-config -O1 %s -o %t.wasm
// RUN: %engine %t.wasm | FileCheck %s
// CHECK: ~worker key ~main ~static
#include <cstdio>
#include <pthread.h>
#include <string>
#include <thread>

struct Noisy {
  std::string name;
  ~Noisy() { printf("~%s ", name.c_str()); }
};
thread_local Noisy mine;

int main() {
  static pthread_key_t key;
  pthread_key_create(&key, [](void *) { printf("key "); });
  std::thread([] {
    pthread_setspecific(key, &key);
    mine.name = "worker";
  }).join();
  mine.name = "main";
  static Noisy last{"static"};
}
