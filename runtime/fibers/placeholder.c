// A function whose body the linker writes. It has a file of its own so that the
// compiler assumes nothing of it.
#include "fiber.h"

void FIBERS(resume_function)(uint32_t) { __builtin_trap(); }
