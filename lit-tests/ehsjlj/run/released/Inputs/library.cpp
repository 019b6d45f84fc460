// The source of the objects in v1/. A change here does not reach them.
#include "library.h"
#include <stdexcept>

void throw_text(const std::string &text) { throw std::out_of_range(text); }

void jump_to(jmp_buf target, int value) { longjmp(target, value); }

std::string catch_standard(Action action) {
  try {
    action();
  } catch (const std::exception &error) {
    return error.what();
  }
  return "nothing";
}

int catch_number(Action action) {
  try {
    try {
      action();
    } catch (...) {
      throw;
    }
  } catch (int number) {
    return number;
  }
  return 0;
}

int take_jump(jmp_buf target, Action action) {
  const int value = setjmp(target);
  if (!value)
    action();
  return value;
}

void with_cleanup(Action action, int &cleanups) {
  struct Counter {
    int &count;
    ~Counter() { count++; }
  } counter{cleanups};
  action();
}
