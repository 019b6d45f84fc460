// Exports a `bench` that runs the driver's on a thread, while the main one
// waits.
#include <pthread.h>

unsigned bench(int mode, int size);

struct Job {
  int mode, size;
  unsigned checksum;
};

static void *work(void *data) {
  struct Job *job = data;
  job->checksum = bench(job->mode, job->size);
  return job;
}

__attribute__((export_name("bench"))) unsigned on_thread(int mode, int size) {
  struct Job job = {mode, size};
  pthread_t thread;
  pthread_create(&thread, NULL, work, &job);
  pthread_join(thread, NULL);
  return job.checksum;
}
