// Two callers share one coroutine 3 to 1, on a second thread, and the profile
// shows that.
// RUN: %traced -O2 %s -pthread -o "%t with space"
// RUN: %tree/bin/wasmlower-profile -o %t.folded sh -c 'exec "$0"' "%t with space"
// RUN: %python "%S/Inputs/share.py" %t.folded 'often();shared(' 'seldom();shared(' 0.65 0.85

// RUN: not %tree/bin/wasmlower-profile -o %t.folded %t.absent 2>&1 | FileCheck %s
// CHECK: wasmlower-profile: error: {{.*}}absent
// RUN: grep often %t.folded

#include "task.h"
#include <ctime>
#include <thread>

// The samples follow CPU time, so the work is measured by that too.
Task shared(long microseconds) {
  for (clock_t end = clock() + microseconds; clock() < end;)
    for (volatile int i = 0; i < 20000;)
      i = i + 1;
  co_return;
}

Task often() { co_await shared(750'000); }
Task seldom() { co_await shared(250'000); }

int main() {
  std::thread([] { often().handle.resume(), seldom().handle.resume(); }).join();
}
