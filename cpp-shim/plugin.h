// The C++ side of src/plugin/through_shim.rs, which documents each function.
#pragma once

#include "rust/cxx.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace wasmlower {

struct Pipeline;
struct Scheduled;
using PassManager = llvm::ModulePassManager;

uint32_t pluginApiVersion();
void registerCallbacks(llvm::PassBuilder *Builder, rust::Box<Pipeline> State);
void hookCodeGenerators();
void addPass(PassManager &Passes, rust::Box<Scheduled> Pass);

} // namespace wasmlower
