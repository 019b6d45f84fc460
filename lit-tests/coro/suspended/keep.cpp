// `keep` preserves a variable however it is written to, and the coroutine's own
// copy of a parameter.
// RUN: %support
// RUN: %build -O2 -mllvm -wasmlower-coro=keep %s -o %t
// RUN: %debug %s %t --implicit-check-not='optimized out'
// This way, clang does not track assignments.
// RUN: %build -O2 -mllvm -wasmlower-coro=keep -flto -fuse-ld=lld %s -o %t
// RUN: %debug %s %t --implicit-check-not='optimized out'

#include "tasks.h"
#include <string>

void *volatile parked;

struct Span {
  long start, length;
};

[[gnu::noinline]] Task parse(std::string line, Span unused, int dead) {
  std::string_view rest = line;
  auto space = rest.find(' ');
  auto verb = rest.substr(0, space);
  rest.remove_prefix(space + 1);
  Span by_fields;
  by_fields.start = in(3);
  by_fields.length = in(4);
  int array[2] = {in(5), in(6)};
  // The optimiser deletes this store, which changes nothing.
  dead = (long)dead;
  co_await Park{parked};
  co_return verb.size() + rest.size();
}

int main() {
  Task task = parse("GET /index.html", {in(1), in(2)}, in(7));
  task.run();
  probe();
}

// COMMAND: coro-locals parked
// CHECK-DAG: {{^}}line = "GET /index.html"
// CHECK-DAG: {{^}}unused = {{.}}start = 1, length = 2
// CHECK-DAG: {{^}}dead = 7
// CHECK-DAG: {{^}}rest = "/index.html"
// CHECK-DAG: {{^}}verb = "GET"
// CHECK-DAG: {{^}}by_fields = {{.}}start = 3, length = 4
// CHECK-DAG: {{^}}array = {{.*}}5, {{.*}}6
