// Under stock emcc, each call in the try block is a trip through JavaScript.
// With the plugin the whole loop makes one, and one more for each exception.
#include <cstdio>
#include <stdexcept>
#include <string>

int main() {
  int sum = 0;
  for (const char *word : {"12", "30", "many", "100"}) {
    try {
      sum += std::stoi(word);
    } catch (const std::invalid_argument &) {
      std::printf("`%s` is no number\n", word);
    }
  }
  std::printf("sum %d\n", sum);
}
