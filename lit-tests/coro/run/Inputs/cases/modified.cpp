// Variables reassigned between suspends: straight-line, on one branch only,
// swapped, and copied from each other.
#include "support.h"

Task account(int balance, int fee) {
  // ENTRY: balance=1000 fee=25
  probe();
  int state = 1;
  int opening = balance;
  co_await Tick{};
  // EXPECT: balance=1000 fee=25 opening=1000 state=1
  probe();
  out(state);
  balance -= in(fee);
  state = in(2);
  co_await Tick{};
  // EXPECT: balance=975 fee=25 opening=1000 state=2
  probe();
  if (in(1)) {
    fee = in(40);
    co_await Tick{};
    // EXPECT: balance=975 fee=40 opening=1000 state=2
    probe();
    balance -= in(fee);
  }
  std::swap(state, fee);
  co_await Tick{};
  // EXPECT: balance=935 fee=2 opening=1000 state=40
  probe();
  out(state);
  out(fee);
  out(opening);
  co_return balance;
}

int main() { out(account(in(1000), in(25)).run()); }
