// wasmlower-ld asks for `link`, and so lets the runtime know that it has
// given checks to each function, and wrapped the calls of the host.
#include "abi.h"

const char ABI(link) = 0;
char ABI(is_linked) = 1;
