// A task that awaits a child task and a timer inside a loop, with int, double
// and bool state.
#include "support.h"

Task fetch(int key) {
  // ENTRY: key=50
  probe();
  int doubled = in(key * 2);
  co_await Tick{};
  // EXPECT: key=50 doubled=100
  // AGAIN: key=51 doubled=102
  probe();
  co_return doubled + key;
}

Task retry(int base, int limit) {
  // ENTRY: base=50 limit=3
  probe();
  double backoff = in(1.5);
  int total = in(9);
  for (int attempt = 0; attempt < limit; ++attempt) {
    int reply = co_await fetch(base + attempt);
    // EXPECT: base=50 limit=3 attempt=0 reply=150 total=9 backoff=1.5
    // AGAIN: attempt=1 reply=153 total=159 backoff=3
    probe();
    total += reply;
    bool odd = in(reply) % 2 != 0;
    co_await Tick{};
    // EXPECT: base=50 limit=3 attempt=0 total=159 backoff=1.5 odd=0
    // AGAIN: attempt=1 total=312 backoff=3 odd=1
    probe();
    if (odd)
      out(total);
    backoff *= 2;
  }
  out(backoff);
  co_return total;
}

int main() { out(retry(in(50), in(3)).run()); }
