// Of the variables on the line of a suspend, those that have been initialised
// are listed, even if they have no value.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t --implicit-check-not='{{^(result|later) =}}'
// RUN: %build -O0 %s -o %t && %debug %s %t --implicit-check-not='{{^(result|later) =}}'

#include "tasks.h"
#include <optional>

void *volatile first, *volatile second;

// clang-format off
[[gnu::noinline]] Task page(long n) { std::optional<long> limit; if (n > 0) limit = n * 5; int result = co_await Park{first}; int later = in(2); co_return limit.value_or(0) + result + later; }

[[gnu::noinline]] Task twice() {
  int early = co_await Park{second}, unused = in(1); out(early); co_await Park{second};
  co_return 0;
}
// clang-format on

int main() {
  Task one = page(in(1L)), other = twice();
  one.run();
  other.run();
  other.run();
  probe();
}

// COMMAND: coro-locals first
// CHECK:      {{^}}n = 1
// CHECK-NEXT: {{^}}limit =
// COMMAND: coro-locals second
// CHECK-DAG:  {{^}}early =
// CHECK-DAG:  {{^}}unused =
