#include "probe.h"

#include <QCoreApplication>
#include <qcoroasyncgenerator.h>
#include <qcorolazytask.h>
#include <qcorotask.h>
#include <qcorotimer.h>

constexpr std::chrono::milliseconds MOMENT{1};

QCoro::Task<int> fetch(int key) {
  co_await QCoro::sleepFor(MOMENT);
  probe();
  co_return key;
}

QCoro::LazyTask<int> look_up(int key) {
  probe();
  co_return co_await fetch(key); // awaits fetch
}

QCoro::AsyncGenerator<int> rows() {
  for (int key = 0; key < 3; key++) {
    int value = co_await look_up(key); // awaits look_up
    probe();
    co_yield value;
  }
}

QCoro::Task<> log_later() {
  co_await QCoro::sleepFor(MOMENT);
  probe();
}

QCoro::Task<> query() {
  co_await QCoro::sleepFor(MOMENT);
  log_later();
  auto all = rows();
  decltype(all.end()) row = all.end();
  for (int i = 0; i == 0 || row != all.end(); i++)
    row = i ? co_await ++row : co_await all.begin(); // awaits rows
  probe();
}

QCoro::Task<> request() {
  auto started = query();
  co_await started; // awaits query
  probe();
  QCoreApplication::quit();
}

int main(int count, char **words) {
  QCoreApplication application(count, words);
  request();
  step(true);
  application.exec();
  step(false);
}
