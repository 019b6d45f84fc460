// The C++ side of src/ffi.rs, which documents each function.
#pragma once

#include "clang.h"
#include "text.h"

namespace llvm {
class Module;
class TargetPassConfig;
} // namespace llvm

namespace wasmlower {

// backend.cpp
void enableWasmExceptionModel();
bool writesIntelSyntax(llvm::Module *M);

// host.cpp
uint32_t hostMajor();
void removeUnfinishedFiles();

// options.cpp
void registerOption(rust::Str Name, rust::Str Help, bool IsSwitch);
void registerList(rust::Str Name, rust::Str Help);
bool hasOption(rust::Str Name);
bool wasGiven(rust::Str Name);
bool readSwitch(rust::Str Name);
void turnOnSwitch(rust::Str Name);
rust::String readText(rust::Str Name);
rust::Vec<rust::String> readList(rust::Str Name);

// reducible.cpp, which only C++ calls
void spareReducibleFunctions(llvm::TargetPassConfig &Config);

} // namespace wasmlower
