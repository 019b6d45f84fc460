// Three coroutines, of which each awaits the next. They have variables of the
// same names, so that a value from the wrong one shows.
#pragma once
#include "support.h"
#include <unistd.h>

struct Point {
  int x, y;
};
int rate = 1000, constant = -1;

[[gnu::noinline]] Task charge(int id) {
  int total = in(id + 1), fee = in(7), stock = in(-1);
  co_await Tick{};
  probe();
  out(total + fee + stock);
  co_return id;
}

namespace shop {
int rate = 3;

struct Till {
  int stock = in(50);

  [[gnu::noinline]] Task sell(int id, Point &where) {
    int total = in(id + 2), dead = in(9), sizes[3] = {in(4), in(5), in(6)};
    touch(sizes), out(dead);
    int paid = co_await charge(in(10));
    touch(sizes), out(total + id + where.x + stock + rate);
    co_return paid;
  }
};
} // namespace shop

[[gnu::noinline]] Task visit(int id) {
  shop::Till till;
  Point door{in(8), in(9)};
  int constant = 77;
  int paid = co_await till.sell(in(20), door);
  out(id + constant);
  co_return paid;
}

[[gnu::noinline]] Task hang() {
  probe(), co_await std::suspend_always{};
  co_return in(0);
}

int main() {
  out(visit(in(30)).run());
  Task hung = hang();
  hung.run();
  pause();
}
