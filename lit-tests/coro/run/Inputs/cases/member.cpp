// A member-function coroutine: this, a pointer parameter and a local reference
// to a field.
#include "support.h"

struct Packet {
  int size, kind;
};

struct Connection {
  int port, sent;
  Task send(const Packet *packet, int copies) {
    // ENTRY: this->port=8080 packet->size=64 copies=2
    probe();
    int &tally = sent;
    int remaining = copies;
    while (remaining > 0) {
      co_await Tick{};
      // EXPECT: this->port=8080 packet->size=64 copies=2 tally=5 remaining=2
      // AGAIN: tally=69 remaining=1
      probe();
      tally += packet->size;
      --remaining;
    }
    co_await Tick{};
    // EXPECT: this->port=8080 this->sent=133 copies=2
    probe();
    co_return port + sent + copies;
  }
};

int main() {
  Connection c{in(8080), in(5)};
  Packet p{in(64), in(1)};
  out(c.send(&p, in(2)).run());
}
