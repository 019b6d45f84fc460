// Threads throw, catch and longjmp at once, and hand exceptions to each other.
// REQUIRES: every-wasi
// RUN: %native --driver-mode=g++ -std=c++20 -pthread %s -o %t && %t | FileCheck %s
// DEFINE: %{build} = clang++ --target=wasm32-wasip1-threads -pthread -std=c++20 %s -o %t.wasm
// RUN: %{build} --config=%portable-config && %engine %t.wasm | FileCheck %s
// RUN: %{build} --config=%portable-config -O2 && %engine %t.wasm | FileCheck %s
// RUN: %{build} --config=%portable-lto-config -O2 && %engine %t.wasm | FileCheck %s
//
// CHECK: 8000 caught, 8000 jumped, 8000 destroyed
// CHECK-NEXT: 4 threads rethrew: shared
// CHECK-NEXT: future: stoi
// CHECK-NEXT: once: 2 tries
#include <atomic>
#include <barrier>
#include <csetjmp>
#include <cstdio>
#include <future>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

constexpr int THREADS = 4, ROUNDS = 2000;
static std::atomic<int> caught, jumped, destroyed, rethrown, tries;
static std::barrier together(THREADS);

static void in_each_thread(auto work) {
  std::vector<std::jthread> threads;
  for (int id = 1; id <= THREADS; id++)
    threads.emplace_back(work, id);
}

// In some rounds, every thread is in the middle of an unwind at once.
struct Meeting {
  bool is_held;
  ~Meeting() {
    if (is_held)
      together.arrive_and_wait();
    destroyed += std::uncaught_exceptions() == 1;
  }
};

[[gnu::noinline]] static void jump(jmp_buf target, int id) {
  longjmp(target, id);
}

static void unwind_often(int id) {
  for (int round = 0; round < ROUNDS; round++) {
    try {
      Meeting meeting{round % 100 == 0};
      throw id;
    } catch (int thrown) {
      caught += thrown == id;
    }
    jmp_buf target;
    if (const int value = setjmp(target))
      jumped += value == id;
    else
      jump(target, id);
  }
}

int main() {
  in_each_thread(unwind_often);
  printf("%d caught, %d jumped, %d destroyed\n", +caught, +jumped, +destroyed);

  std::exception_ptr shared;
  std::thread([&] {
    try {
      throw std::runtime_error("shared");
    } catch (...) {
      shared = std::current_exception();
    }
  }).join();
  std::atomic<const char *> text;
  in_each_thread([&](int) {
    try {
      std::rethrow_exception(shared);
    } catch (const std::runtime_error &error) {
      together.arrive_and_wait();
      rethrown++, text = error.what();
    }
  });
  printf("%d threads rethrew: %s\n", +rethrown, text.load());

  try {
    return std::async(std::launch::async, [] { return std::stoi("x"); }).get();
  } catch (const std::invalid_argument &error) {
    printf("future: %.4s\n", error.what());
  }

  in_each_thread([](int) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    try {
      pthread_once(&once, [] { tries++ == 0 ? throw 1 : void(); });
    } catch (int) {
    }
  });
  printf("once: %d tries\n", +tries);
}
