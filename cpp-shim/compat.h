// What differs between LLVM releases. No other C++ file tests the version.
#pragma once

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Target/TargetMachine.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#if LLVM_VERSION_MAJOR >= 21
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#endif

namespace wasmlower::compat {

/// Calls `Hook` before each later run of a code generator. Before LLVM 21 there
/// is no such point, and it is never called.
inline void
beforeCodeGen([[maybe_unused]] void (*Hook)(llvm::TargetMachine &)) {
#if LLVM_VERSION_MAJOR >= 21
  // Leaked, because the host's list may be destroyed before our statics are.
  new llvm::RegisterTargetPassConfigCallback(
      [Hook](llvm::TargetMachine &TM, auto &, auto *) { Hook(TM); });
#endif
}

} // namespace wasmlower::compat
