#include "workers.h"

// The second count belongs to another thread than the first.
void work(void) {
  for (int amount = 1;; amount++) {
    record(&count, amount);
    yield();
  }
}
