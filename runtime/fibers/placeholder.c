// Functions whose bodies the linker writes. They have a file of their own so
// that the compiler assumes nothing of them.
#include "fiber.h"

void FIBERS(resume_function)(uint32_t) { __builtin_trap(); }

// With another linker, the first switch then stops the program with a message.
int FIBERS(shape_of)(void (*)(void)) { return -1; }
