// Two threads move money. With an argument they do so in opposite directions,
// and so take the locks in opposite orders.
#include <cstdio>
#include <mutex>
#include <thread>

struct Account {
  std::mutex mutex;
  int balance = 100;
};

void transfer(Account *from, Account *to) {
  const std::lock_guard first(from->mutex);
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const std::lock_guard second(to->mutex);
  from->balance -= 25;
  to->balance += 25;
}

int main(int argc, char **) {
  static Account left, right;
  std::thread one(transfer, &left, &right);
  std::thread other = argc > 1 ? std::thread(transfer, &right, &left)
                               : std::thread(transfer, &left, &right);
  one.join();
  other.join();
  printf("balances: %d %d\n", left.balance, right.balance);
}
