// All that runs before we know that the host is our LLVM.
#include "host.h"

#include "llvm-c/Core.h"
#include "llvm/Support/Signals.h"

#include <dlfcn.h>

uint32_t wasmlower::hostMajor() {
  // By name, as a direct call could be bound to a libLLVM that we brought
  // along.
  auto *GetVersion = reinterpret_cast<decltype(LLVMGetVersion) *>(
      dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  unsigned Major = 0;
  if (GetVersion)
    GetVersion(&Major, nullptr, nullptr);
  return Major;
}

void wasmlower::removeUnfinishedFiles() { llvm::sys::RunInterruptHandlers(); }
