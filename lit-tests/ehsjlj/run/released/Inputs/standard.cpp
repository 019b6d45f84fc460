// The source of v1/standard.o. A change here does not reach it.
#include "standard.h"
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <locale>

void fill_in_old_code(Everything &all, int n) { fill(all, n); }

std::string describe_in_old_code(Everything &all) { return describe(all); }

int add_in_old_code(std::unique_ptr<int> unique, std::shared_ptr<int> shared,
                    std::pair<int, int> pair, std::array<int, 1>::iterator item,
                    std::string_view::iterator letter,
                    std::vector<bool>::iterator bit) {
  return *unique + *shared + pair.second + *item + *letter + *bit;
}

long parse_in_old_code(const char *text) {
  struct Parser : std::num_get<char, const char *> {};
  std::istringstream format;
  std::ios::iostate state{};
  long number;
  Parser().get(text, text + strlen(text), format, state, number);
  return number;
}

int sort_in_old_code(int *pair, int (*compare)(const void *, const void *)) {
  qsort(pair, 2, sizeof *pair, compare);
  return *reinterpret_cast<const int *>(CLOCK_PROCESS_CPUTIME_ID);
}
