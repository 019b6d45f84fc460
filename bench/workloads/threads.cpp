// Measures a hand-over between two threads, or the life of one among many.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

static std::mutex mutex;
static std::condition_variable changed;

// Two threads take turns. Returns how often one has handed over to the other.
static int hand_over(int turns) {
  static int turn;
  const auto play = [=](int own) {
    std::unique_lock lock(mutex);
    for (int round = 0; round < turns / 2; round++) {
      changed.wait(lock, [=] { return turn % 2 == own; });
      turn++, changed.notify_one();
    }
  };
  std::thread other(play, 1);
  play(0), other.join();
  return turn;
}

// Returns how many threads were alive at once.
static int crowd(int count) {
  static int alive;
  static bool is_over;
  static std::condition_variable arrived;
  std::vector<std::thread> threads;
  for (int index = 0; index < count; index++)
    threads.emplace_back([] {
      std::unique_lock lock(mutex);
      alive++, arrived.notify_one();
      changed.wait(lock, [] { return is_over; });
    });
  {
    std::unique_lock lock(mutex);
    arrived.wait(lock, [=] { return alive == count; });
    is_over = true, changed.notify_all();
  }
  for (std::thread &thread : threads)
    thread.join();
  return alive;
}

// Prints the count, and the nanoseconds for each.
int main(int, char **arguments) {
  const auto start = std::chrono::steady_clock::now();
  const int count =
      (*arguments[1] == 'h' ? hand_over : crowd)(atoi(arguments[2]));
  const std::chrono::duration<double, std::nano> time =
      std::chrono::steady_clock::now() - start;
  printf("%d %f\n", count, time.count() / count);
}
