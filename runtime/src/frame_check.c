// Only code that was compiled with the frame check loads this file.
#include "abi.h"

#include <stddef.h>

void ABI(check_entry)(const char *function) {
  if (!ABI(unwinding))
    return;
  ABI(report)((const char *[]){
      "a function that was not lowered ran on after an unwind, and called `",
      function, "`", NULL});
  ABI(abort)();
}
