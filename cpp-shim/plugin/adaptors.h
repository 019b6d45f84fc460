// The C++ side of src/adaptors.rs, which documents each function.
#pragma once

#include "text.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace wasmlower {

struct FunctionPass;
struct ModulePass;
struct Pipeline;

// adaptors.cpp
void addPass(llvm::ModulePassManager &Passes, rust::Box<ModulePass> Pass);
void addPass(llvm::FunctionPassManager &Passes, rust::Box<FunctionPass> Pass);
void hookCodeGenerators();

// registration.cpp
uint32_t pluginApiVersion();
bool knowsPass(llvm::PassBuilder &Builder, rust::Str Name);
void registerName(llvm::PassBuilder &Builder, rust::Str Name, rust::Str Pass);
void registerModuleCallbacks(llvm::PassBuilder &Builder,
                             rust::Box<Pipeline> State);
void registerFunctionCallbacks(llvm::PassBuilder &Builder);

} // namespace wasmlower
