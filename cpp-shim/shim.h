// The C++ side of src/ffi.rs, which documents each function.
#pragma once

#include "clang.h"
#include "rust/cxx.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include <memory>

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace wasmlower {

using Blocks = rust::Slice<llvm::BasicBlock *const>;
using Values = rust::Slice<llvm::Value *const>;
struct RawRecord;
enum class Selection : uint8_t;

inline llvm::StringRef toRef(rust::Str Text) {
  return {Text.data(), Text.size()};
}

// backend.cpp
void enableWasmExceptionModel();
uint32_t assemblerDialect(llvm::Module *M);

// debug_info.cpp
rust::Vec<RawRecord> recordsIn(llvm::Function *F, Selection Which);
RawRecord readMarker(llvm::CallBase *Call);
void insertRecord(const RawRecord &Raw, llvm::Instruction *Next);
void eraseRecord(size_t Handle);
void renameSubprogram(llvm::Function *F);
size_t operationLength(rust::Slice<const uint64_t> Words);
rust::String debugName(llvm::Metadata *Node);
uint64_t variableBits(llvm::Metadata *Variable);
bool isParameter(llvm::Metadata *Variable);
llvm::Metadata *parentScope(llvm::Metadata *Scope);
llvm::Metadata *asLocal(llvm::Metadata *Variable);
llvm::Metadata *fieldOf(llvm::Metadata *Variable, size_t Index);
void renameField(llvm::Metadata *Field, rust::Str Name, llvm::Metadata *Model);

// diagnostic.cpp
void reportInModule(llvm::Module *M, rust::Str Message);
void reportAt(llvm::Instruction *I, bool IsError, rust::Str Message);
bool wantsRemarks(llvm::Module *M);
void remarkAt(llvm::Instruction *I, bool Passed, rust::Str Pass, rust::Str Name,
              rust::Str Message);

// host.cpp
uint32_t hostMajor();
void removeUnfinishedFiles();

// options.cpp
void registerOption(rust::Str Name, rust::Str Help, bool IsSwitch);
void registerList(rust::Str Name, rust::Str Help);
bool wasGiven(rust::Str Name);
bool readSwitch(rust::Str Name);
void turnOnSwitch(rust::Str Name);
rust::String readText(rust::Str Name);
rust::Vec<rust::String> readList(rust::Str Name);

// query.cpp
bool isPreemptible(llvm::Function *F);
bool hasExactDefinition(llvm::Function *F);
bool writesOnlyThroughArguments(llvm::Value *CallOrFunction);
uint64_t hiddenStateEffects(bool Writes);
llvm::Value *underlyingObject(llvm::Value *Pointer);
llvm::Value *stripOffsets(llvm::Module *M, llvm::Value *Pointer,
                          int64_t &Offset);
size_t attributeListIdentity(llvm::CallBase *Call);
llvm::Value *funcletOf(llvm::CallBase *Call);
llvm::Value *parentPad(llvm::Instruction *Pad);
llvm::Instruction *firstInsertionPoint(llvm::BasicBlock *BB);
std::unique_ptr<llvm::DominatorTree> computeDominators(llvm::Function *F);
bool dominatesOperand(const llvm::DominatorTree &DT, llvm::Instruction *User,
                      uint32_t Index);
bool dominates(const llvm::DominatorTree &DT, llvm::Instruction *Definition,
               llvm::Instruction *Place);
llvm::BasicBlock *immediateDominator(const llvm::DominatorTree &DT,
                                     llvm::BasicBlock *BB);
rust::Vec<double> blockFrequencies(llvm::Function *F);
bool returnsNewObject(llvm::Instruction *I);
bool mayBeCaptured(llvm::Instruction *I, uint32_t MostUses);
std::unique_ptr<llvm::LoopInfo> computeLoops(const llvm::DominatorTree &DT);
llvm::BasicBlock *innermostHeader(const llvm::LoopInfo &LI,
                                  llvm::BasicBlock *BB);
llvm::BasicBlock *outerHeader(const llvm::LoopInfo &LI,
                              llvm::BasicBlock *Header);

// function_hooks.cpp
bool knowsPass(llvm::PassBuilder *Builder, rust::Str Name);
using SplitterHook = rust::Fn<void(llvm::Function *, bool)>;
void hookCoroutineSplitter(llvm::PassBuilder *Builder, SplitterHook Hook);
using PeepholeHook = rust::Fn<bool(llvm::Function *)>;
void hookPeepholes(llvm::PassBuilder *Builder, PeepholeHook Hook);

// symbols.cpp
void setModuleNote(llvm::Module *M, rust::Str Name, bool IsSet);
llvm::Value *aliasedObject(llvm::Value *Alias);
llvm::Value *constantContents(llvm::Value *V);
bool isInterposable(llvm::Function *F);
bool isLibraryFunction(llvm::Function *F);
rust::String sourceName(llvm::Value *V);
void expandConstantUsers(llvm::Value *Global);
void appendToCompilerUsed(llvm::Module *M, Values Globals);
void eraseVariable(llvm::Value *V);

// transform.cpp
void mergeIntoPredecessor(llvm::BasicBlock *BB);
llvm::BasicBlock *splitBefore(llvm::Instruction *I, rust::Str Name);
llvm::BasicBlock *splitPredecessors(llvm::BasicBlock *BB, Blocks Preds,
                                    rust::Str Suffix);
void removeUnreachableBlocks(llvm::Function *F);
void replaceWithReaching(Values Old, Values Definitions);
llvm::Instruction *invokeToCall(llvm::Instruction *Invoke);
llvm::Instruction *callBeforeInvoke(llvm::Instruction *Invoke);
void callToInvoke(llvm::Instruction *Call, llvm::BasicBlock *Pad);
llvm::CallBase *versionCall(llvm::CallBase *Call, llvm::Value *Callee);
void dropFunclet(llvm::CallBase *Call);
void salvageRecords(llvm::Instruction *I);
void moveBefore(llvm::Instruction *I, llvm::Instruction *Next);
llvm::Function *extractRegion(Blocks Region, rust::Str Suffix,
                              bool InStructure);
void removeDeadConstantUsers(llvm::Function *F);
void eraseContents(llvm::Module *M);

} // namespace wasmlower
