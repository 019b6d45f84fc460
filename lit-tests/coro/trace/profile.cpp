// Two callers share one coroutine 3 to 1, on a second thread, and the profile
// shows that.
// RUN: %traced -O2 %s -pthread -o "%t with space"
// RUN: %tree/bin/wasmlower-profile -o %t.folded sh -c 'exec "$0"' "%t with space"
// RUN: %python "%S/Inputs/share.py" %t.folded 'often();shared(' 'seldom();shared(' 0.65 0.85

// A thread may be shorter than the interval, and a deep chain makes a sample
// slow.
// RUN: %tree/bin/wasmlower-profile -o %t.folded "%t with space" hard
// RUN: %python "%S/Inputs/share.py" %t.folded 'brief(' 'nested(' 0.4 0.6

// RUN: not %tree/bin/wasmlower-profile -o %t.folded %t.absent 2>&1 | FileCheck %s
// CHECK: wasmlower-profile: error: {{.*}}absent
// RUN: grep nested %t.folded

#include "task.h"
#include <thread>

// A fixed amount of work, so that time in the profiler's handler would show.
Task shared(long rounds) {
  for (volatile unsigned long number = 1; rounds-- > 0;)
    number = number * number % 1000003 + 2;
  co_return;
}

Task often() { co_await shared(90'000'000); }
Task seldom() { co_await shared(30'000'000); }
Task nested(int depth) {
  co_await (depth ? nested(depth - 1) : shared(60'000'000));
}

void *brief(void *) {
  shared(400'000).handle.resume();
  return nullptr;
}

int main(int count, char **) {
  if (count == 1) {
    std::thread([] {
      often().handle.resume(), seldom().handle.resume();
    }).join();
    return 0;
  }
  nested(800).handle.resume();
  for (int i = 0; i < 150; i++) {
    pthread_t thread;
    pthread_create(&thread, nullptr, brief, nullptr);
    pthread_join(thread, nullptr);
  }
}
