// Unwinds through `each`: by longjmp, or with an argument by an exception.
#include <csetjmp>
#include <cstdio>

extern "C" void each(void (*)());
static jmp_buf escape;

int main(int count, char **) {
  try {
    if (setjmp(escape))
      return puts("jumped"), 0;
    each(count > 1 ? +[] { throw 1; } : +[] { longjmp(escape, 1); });
  } catch (int) {
    puts("caught");
  }
}
