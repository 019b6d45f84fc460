// Exceptions that start in libc++, or cross it.
// RUN: %agree %s --modes portable-eh --flags=-std=c++20 --levels 0,2 | FileCheck %s --implicit-check-not=returned
#include <cstdio>
#include <fstream>
#include <locale>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

template <typename Expected, typename Action>
void expect(const char *name, Action action) {
  try {
    action();
    printf("%s returned\n", name);
  } catch (const Expected &) {
    printf("%s threw\n", name);
  }
}

struct Absent : std::locale::facet {
  static inline std::locale::id id;
};

struct Full : std::streambuf {
  int overflow(int) override { throw 1; }
};

int main() {
  using namespace std;
  // CHECK-COUNT-9: threw
  expect<invalid_argument>("stoi", [] { stoi("x"); });
  expect<out_of_range>("stod", [] { stod("1e999"); });
  expect<out_of_range>("substr", [] { (void)string("ab").substr(3); });
  expect<length_error>("reserve", [] { vector<int>().reserve(-1); });
  expect<regex_error>("regex", [] { regex("(a"); });
  expect<bad_cast>("facet", [] { use_facet<Absent>(locale()); });
  expect<ios::failure>("stream", [] {
    istringstream input("x");
    input.exceptions(ios::failbit);
    int number;
    input >> number;
  });
  expect<system_error>("file", [] {
    ifstream file;
    file.exceptions(ios::failbit);
    file.open("no such file");
  });

  Full full;
  ostream output(&full);
  output << 1.5;
  // CHECK: the stream caught it: 1
  expect<int>("buffer", [&] {
    ostream strict(&full);
    strict.exceptions(ios::badbit);
    strict << 1.5;
  });
  printf("the stream caught it: %d\n", output.bad());
}
