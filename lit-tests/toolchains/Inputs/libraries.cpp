// Unwinds out of libc++, and through libc.
// CHECK: caught stoi
// CHECK: caught from qsort
// CHECK: jumped from qsort
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
static std::jmp_buf escape;
int main() {
  int items[] = {2, 1};
  try {
    std::stoi("many");
  } catch (const std::invalid_argument &error) {
    printf("caught %s\n", error.what());
  }
  try {
    qsort(items, 2, sizeof(int),
          [](const void *, const void *) -> int { throw "from qsort"; });
  } catch (const char *text) {
    printf("caught %s\n", text);
  }
  if (setjmp(escape))
    return puts("jumped from qsort"), 0;
  qsort(items, 2, sizeof(int),
        [](const void *, const void *) -> int { longjmp(escape, 1); });
}
