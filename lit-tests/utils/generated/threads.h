// For programs with threads: two threads run each at once, on fibers of their
// own. Now and then they wait for an answer from the main thread. Each has its
// own checksum, so the result must agree with native under any schedule.
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

enum { WORKERS = 2 };

struct Worker {
  unsigned question, checksum, counts[KINDS];
  std::atomic<bool> is_asking;
};

static Worker workers[WORKERS];
static thread_local Worker *own;
static int working;
static std::mutex mutex;
static std::condition_variable asked, answered;

static void maybe_wait_for_thread() {
  if (note(10) % 8)
    return;
  count(WAIT);
  counts[WAIT_IN_UNWIND] += exceptions_in_flight() > 0;
  const auto is_answered = [] { return !own->is_asking; };
  std::unique_lock lock(mutex);
  own->question = note(11), own->is_asking = true, asked.notify_one();
  switch (note(12) % 4) {
  case 0:
    for (lock.unlock(); !is_answered();) {
#ifndef __wasm__
      // Natively a bare spin would take a whole slice of a busy machine.
      std::this_thread::yield();
#endif
    }
    break;
  case 1:
    answered.wait_for(lock, std::chrono::hours(1), is_answered);
    break;
  default:
    answered.wait(lock, is_answered);
  }
  note(own->question);
}

static void run_on_threads(const Program *program) {
  std::thread threads[WORKERS];
  working = WORKERS;
  for (int id = 0; id < WORKERS; id++)
    threads[id] = std::thread([=] {
      own = &workers[id];
      begin(program->seed + id * 77777);
      run_on_fibers(program);
      own->checksum = checksum;
      memcpy(own->counts, counts, sizeof counts);
      const std::lock_guard lock(mutex);
      working--, asked.notify_one();
    });
  for (std::unique_lock lock(mutex); working; asked.wait(lock)) {
    for (Worker &worker : workers)
      if (worker.is_asking)
        worker.question *= 3, worker.is_asking = false;
    answered.notify_all();
  }
  for (int id = 0; id < WORKERS; id++) {
    threads[id].join();
    note(workers[id].checksum);
    for (int kind = 0; kind < KINDS; kind++)
      counts[kind] += workers[id].counts[kind];
  }
}
