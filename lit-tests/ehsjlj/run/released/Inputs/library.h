// Each of library.cpp and main.cpp throws, jumps and catches for the other.
#include <setjmp.h>
#include <string>

using Action = void (*)();

[[noreturn]] void throw_text(const std::string &text);
[[noreturn]] void jump_to(jmp_buf target, int value);
// These say how the action ended.
std::string catch_standard(Action action);
int catch_number(Action action);
int take_jump(jmp_buf target, Action action);
void with_cleanup(Action action, int &cleanups);
