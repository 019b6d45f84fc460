// Threads unwind at the same time without seeing each other's state.
// RUN: %agree %s %S/Inputs/exercise.cpp %S/Inputs/unwinders.cpp --modes js-eh,wasm-eh --levels 2 --wasm-flags=-pthread --link-flags='-sPTHREAD_POOL_SIZE=3 -sEXIT_RUNTIME' | FileCheck %s
// CHECK: 18193000 18193000 18193000

#include "Inputs/unwinders.h"
#include <stdio.h>
#include <thread>
int main() {
  int sums[3];
  std::thread threads[3];
  for (int i = 0; i < 3; i++)
    threads[i] = std::thread([&sums, i] { sums[i] = exercise(2000, [] {}); });
  for (std::thread &thread : threads)
    thread.join();
  printf("%d %d %d\n", sums[0], sums[1], sums[2]);
}
