// The library of threads works as it does natively, by either way to lower
// them.
// RUN: %native --driver-mode=g++ -std=c++20 -pthread %s -o %t && %t | FileCheck %s
// RUN: %lowered --driver-mode=g++ -std=c++20 %s -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// RUN: %threads --driver-mode=g++ -std=c++20 -O2 -s %s -o %t.real.wasm
// RUN: %rewriter %t.real.wasm --lower-threads -o %t.wasm && %wasi --node %t.wasm | FileCheck %s
// RUN: wasm-validate %t.wasm && not wasm-validate %t.real.wasm
//
// A second run finds nothing to do.
// RUN: %rewriter %t.wasm --lower-threads -o %t.again.wasm && cmp %t.wasm %t.again.wasm
//
// CHECK: queue: 4950
// CHECK-NEXT: timeouts: 1 1 1, woken: 1
// CHECK-NEXT: future: 42, stoi
// CHECK-NEXT: thread-locals: 1 2 3, main's 7
// CHECK-NEXT: unwinds: 300 300
// CHECK-NEXT: spins: 5
// CHECK-NEXT: detached: 1000
#include <atomic>
#include <barrier>
#include <condition_variable>
#include <csetjmp>
#include <cstdio>
#include <deque>
#include <future>
#include <latch>
#include <pthread.h>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using std::chrono::steady_clock;

static void hand_over() {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<int> queue;
  std::jthread producer([&] {
    for (int item = 0; item < 100; item++) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return queue.size() < 3; });
      queue.push_back(item), changed.notify_all();
    }
  });
  int sum = 0;
  for (int count = 0; count < 100; count++) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return !queue.empty(); });
    sum += queue.front(), queue.pop_front(), changed.notify_all();
  }
  printf("queue: %d\n", sum);
}

static bool takes_long(auto wait) {
  const auto start = steady_clock::now();
  return !wait() && steady_clock::now() - start >= 5ms;
}

static void time_out() {
  std::shared_timed_mutex held;
  std::binary_semaphore signal(0), answer(0);
  const std::lock_guard lock(held);
  std::jthread waiter([&] {
    printf("timeouts: %d ", takes_long([&] { return held.try_lock_for(5ms); }));
    printf("%d ", takes_long([&] { return signal.try_acquire_for(5ms); }));
    printf("%d, ", takes_long([] {
             return std::this_thread::sleep_until(steady_clock::now() + 5ms),
                    false;
           }));
    answer.release();
    printf("woken: %d\n", signal.try_acquire_for(1000h));
  });
  answer.acquire(), signal.release(), waiter.join();
}

static void futures() {
  printf("future: %d, ",
         std::async(std::launch::async, [] { return 42; }).get());
  try {
    printf("%d",
           std::async(std::launch::async, [] { return std::stoi("x"); }).get());
  } catch (const std::invalid_argument &error) {
    printf("%.4s\n", error.what());
  }
}

struct Local {
  int value = 0;
  ~Local() {
    if (value != 7)
      printf(" %d", value);
  }
};
static thread_local Local local;

static void thread_locals() {
  local.value = 7;
  printf("thread-locals:");
  std::latch all_set(3);
  std::binary_semaphore turns[3] = {std::binary_semaphore(0),
                                    std::binary_semaphore(0),
                                    std::binary_semaphore(0)};
  std::vector<std::thread> threads;
  for (int id = 0; id < 3; id++)
    threads.emplace_back([&, id] {
      local.value = id + 1, all_set.arrive_and_wait(), turns[id].acquire();
    });
  for (int id = 0; id < 3; id++)
    turns[id].release(), threads[id].join();
  printf(", main's %d\n", local.value);
}

// Every thread is in the middle of an unwind at once.
static void unwinds() {
  static std::barrier together(3);
  static std::atomic<int> caught, jumped;
  struct Meeting {
    ~Meeting() { together.arrive_and_wait(); }
  };
  std::vector<std::jthread> threads;
  for (int id = 1; id <= 3; id++)
    threads.emplace_back([id] {
      for (int round = 0; round < 100; round++) {
        try {
          Meeting meeting;
          throw id;
        } catch (...) {
          together.arrive_and_wait();
          try {
            throw;
          } catch (int thrown) {
            caught += thrown == id && std::uncaught_exceptions() == 0;
          }
        }
        jmp_buf target;
        if (setjmp(target))
          jumped++;
        else
          together.arrive_and_wait(), longjmp(target, 1);
      }
    });
  threads.clear();
  printf("unwinds: %d %d\n", +caught, +jumped);
}

// Each of these would run for ever if nothing preempted it.
static void spins() {
  static std::atomic<int> stage;
  static std::atomic<char> is_locked = 1;
  static volatile int is_set;
  static pthread_spinlock_t lock;
  pthread_spin_init(&lock, 0), pthread_spin_lock(&lock);
  std::jthread spinners[] = {
      std::jthread([] {
        while (stage != 1) {
        }
        stage++, is_locked = 0;
      }),
      std::jthread([] {
        while (is_locked.exchange(1)) {
        }
        stage++;
        is_set = 1;
      }),
      std::jthread([] {
        while (!is_set) {
        }
        stage++;
      }),
      std::jthread([] { pthread_spin_lock(&lock), stage++; })};
  std::this_thread::sleep_for(1ms);
  stage = 1;
  for (int expected = 4; !stage.compare_exchange_weak(expected, 4);)
    expected = 4;
  pthread_spin_unlock(&lock), spinners[3].join();
  printf("spins: %d\n", +stage);
}

static void detached() {
  static std::counting_semaphore<> done(0);
  int count = 0;
  for (; count < 1000; count++)
    std::thread([] { done.release(); }).detach(), done.acquire();
  printf("detached: %d\n", count);
}

int main() {
  hand_over(), time_out(), futures(), thread_locals(), unwinds(), spins(),
      detached();
}
