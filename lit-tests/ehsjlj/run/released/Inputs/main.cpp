#include "library.h"
#include <stdexcept>
#include <stdio.h>

static jmp_buf target;
static int cleanups;

// Its handler does not match, so the search must go on to the library's.
static void throw_past_other_type() {
  try {
    with_cleanup([] { throw std::runtime_error("from new code"); }, cleanups);
  } catch (char) {
  }
}

int main() {
  puts(catch_standard(throw_past_other_type).c_str());
  printf("number %d\n", catch_number([] { throw 5; }));
  try {
    catch_number([] { throw_text("from old code"); });
  } catch (const std::logic_error &error) {
    puts(error.what());
  }
  printf("jump %d\n", take_jump(target, [] { longjmp(target, 6); }));
  if (!setjmp(target))
    jump_to(target, 7);
  printf("cleanups %d\n", cleanups);
}
