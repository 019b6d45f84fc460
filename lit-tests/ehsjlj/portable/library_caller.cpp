// For an exception that the C++ library throws, the message names the program's
// call too.
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix
// DEFINE: %{run} = not %wasi %t.wasm at %{check}=AT && not %wasi %t.wasm parse %{check}=PARSE && \
// DEFINE:   not %wasi %t.wasm own %{check}=OWN
// RUN: %portable --driver-mode=g++ -g %s -o %t.wasm && %{run}
// RUN: %portable --driver-mode=g++ -g -O1 %s -o %t.wasm && %{run}
#include <string>
#include <vector>

[[gnu::noinline]] int lookup(std::vector<int> &numbers, int index) {
  // AT: the C++ library was called from lookup, at {{.*}}.cpp:[[@LINE+1]]
  return numbers.at(index);
}

[[gnu::noinline]] int parse(const std::string &text) {
  // PARSE: the C++ library was called from parse, at {{.*}}.cpp:[[@LINE+1]]
  return std::stoi(text);
}

int main(int, char **arguments) {
  std::vector<int> numbers(1);
  const char *name = arguments[1];
  // OWN: it was thrown in main
  // OWN-NOT: called from
  throw lookup(numbers, *name == 'a') + parse(*name == 'p' ? name : "1");
}
