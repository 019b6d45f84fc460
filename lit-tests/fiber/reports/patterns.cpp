// -wasmlower-fiber-suspend takes patterns, and a name that looks like one still
// means only itself.
// DEFINE: %{compile} = %native -g -c %s -o %t.o -mllvm
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=warning: --check-prefixes
// RUN: %{compile} '-wasmlower-fiber-suspend=ABT_*' %{check}=YIELD,JOIN
// RUN: %{compile} '-wasmlower-fiber-suspend=ABT_[j-k]oi?,*::wait' %{check}=JOIN,WAIT
// RUN: %{compile} '-wasmlower-fiber-suspend=Future::operator*' %{check}=STAR
// RUN: %{compile} '-wasmlower-fiber-suspend=Future::operator[]' %{check}=INDEX
// RUN: not %{compile} '-wasmlower-fiber-suspend=ABT_[' %{check}=INVALID

// INVALID: error: {{.*}} `ABT_[` in -wasmlower-fiber-suspend is no valid pattern

extern "C" void ABT_yield(), ABT_join(), not_ABT_yield();
struct Future {
  void wait(), operator*(), operator[](int), operator()();
} future;
__thread int slot;

#define ACROSS(call)                                                           \
  {                                                                            \
    int *saved = &slot;                                                        \
    call;                                                                      \
    *saved = 1;                                                                \
  }

void task() {
  // YIELD: patterns.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
  ACROSS(ABT_yield());
  // JOIN: patterns.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
  ACROSS(ABT_join());
  // WAIT: patterns.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
  ACROSS(future.wait());
  // STAR: patterns.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
  ACROSS(*future);
  // INDEX: patterns.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}} [saved-pointer]
  ACROSS(future[1]);
  ACROSS(not_ABT_yield());
  ACROSS(future());
}
