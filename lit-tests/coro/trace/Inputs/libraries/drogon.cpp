#include "probe.h"

#include <drogon/utils/coroutine.h>

using namespace drogon;

static trantor::EventLoop *loop;
static Mutex mutex;

Task<int> fetch(int key) {
  probe();
  co_await sleepCoro(loop, 0.001);
  probe();
  co_return key;
}

Task<int> locked(int key) {
  auto lock = co_await mutex.scoped_lock(loop);
  probe();
  co_return co_await fetch(key); // awaits fetch
}

Task<int> left() {
  co_await sleepCoro(loop, 0.001);
  probe();
  co_return 1;
}

Task<int> right() {
  probe();
  co_return co_await locked(2); // awaits locked
}

Task<> query() {
  co_await when_all(left(), right()); // awaits left right
  probe();
}

AsyncTask request() {
  static int waiting = 3;
  co_await query(); // awaits query
  if (--waiting == 0)
    loop->quit();
}

int main() {
  trantor::EventLoop own;
  loop = &own;
  for (int i = 0; i < 3; i++)
    loop->queueInLoop(request);
  step(true);
  loop->loop();
  step(false);
}
