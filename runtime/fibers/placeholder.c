// Functions whose bodies the linker writes. They have a file of their own so
// that the compiler assumes nothing of them.
#include "fiber.h"

void FIBERS(resume_function)(uint32_t) { __builtin_trap(); }

int FIBERS(shape_of)(void (*)(void)) { __builtin_trap(); }
