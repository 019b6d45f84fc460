// Functions whose bodies the linker writes. They have a file of their own so
// that the compiler assumes nothing of them.
#include "fiber.h"

void FIBERS(resume_function)(uint32_t) { __builtin_trap(); }

size_t FIBERS(address_of)(uint32_t, uint32_t) { return 0; }

// With another linker, the first switch then stops the program with a message.
int FIBERS(shape_of)(void (*)(void)) { return -1; }
