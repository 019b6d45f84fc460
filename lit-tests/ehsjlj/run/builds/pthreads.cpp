// Threads unwind at the same time without seeing each other's state.
// DEFINE: %{agree} = %agree %s %S/Inputs/exercise.cpp %S/Inputs/unwinders.cpp --levels 2 --wasm-flags=-pthread
// DEFINE: %{link} = -sPTHREAD_POOL_SIZE=3 -sEXIT_RUNTIME %no-libcxx
// RUN: %{agree} --modes js-eh --link-flags='%{link}' | FileCheck %s
// RUN: %{agree} --modes wasm-eh --link-flags='%{link} -lunwind' | FileCheck %s
// CHECK: 18193000 18193000 18193000

#include "Inputs/unwinders.h"
#include <pthread.h>
#include <stdio.h>
static void *work(void *sum) {
  *static_cast<int *>(sum) = exercise(2000, [] {});
  return nullptr;
}
int main() {
  int sums[3];
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], nullptr, work, &sums[i]);
  for (pthread_t thread : threads)
    pthread_join(thread, nullptr);
  printf("%d %d %d\n", sums[0], sums[1], sums[2]);
}
