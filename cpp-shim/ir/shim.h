// The C++ side of crates/ir/src/ffi.rs, which documents each function.
#pragma once

#include "text.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include <memory>

namespace wasmlower {

using Blocks = rust::Slice<llvm::BasicBlock *const>;
using Values = rust::Slice<llvm::Value *const>;
struct RawOperand;
struct RawRecord;
enum class Selection : uint8_t;

// debug_info.cpp
rust::Vec<RawRecord> recordsIn(llvm::Function *F, Selection Which);
RawRecord readMarker(llvm::CallBase *Call);
void insertRecord(const RawRecord &Raw, llvm::Instruction *Next);
bool hasRecord(llvm::Instruction *Near, size_t Handle);
void eraseRecord(size_t Handle);
void renameSubprogram(llvm::Function *F);
size_t operationLength(rust::Slice<const uint64_t> Words);
rust::String debugName(llvm::Metadata *Node);
uint64_t variableBits(llvm::Metadata *Variable);
uint32_t variableEncoding(llvm::Metadata *Variable);
bool isParameter(llvm::Metadata *Variable);
llvm::Metadata *parentScope(llvm::Metadata *Scope);
llvm::Metadata *asLocal(llvm::Metadata *Variable);
llvm::Metadata *typeOf(llvm::Metadata *Node);
void setTypeOf(llvm::Metadata *Node, llvm::Metadata *Type);
void setTypeName(llvm::Metadata *Node, rust::Str Name);
rust::Vec<size_t> elementsOf(llvm::Metadata *Node);
llvm::Metadata *attachedType(llvm::Function *F, uint32_t Kind);
rust::Vec<size_t> retainedVariables(llvm::Function *F);
void retainVariable(llvm::Function *F, llvm::Metadata *Variable);

// diagnostic.cpp
void reportInModule(llvm::Module *M, rust::Str Message);
void reportAt(llvm::Instruction *I, bool IsError, rust::Str Message);
bool wantsRemarks(llvm::Module *M);
void remarkAt(llvm::Instruction *I, bool Passed, rust::Str Pass, rust::Str Name,
              rust::Str Message);
void addToStatistic(rust::Str Pass, rust::Str Name, rust::Str Description,
                    uint64_t Amount);
bool isBisecting(llvm::Module *M);
bool mayRunStep(llvm::Module *M, rust::Str Step, rust::Str Subject);

// query.cpp
uint32_t opcodeNumber(llvm::Instruction *I);
rust::Vec<rust::String> opcodeMnemonics();
bool isFlagAttribute(uint32_t Kind);
bool isScalable(llvm::Type *T);
bool namesItsComdat(llvm::Value *Global);
void makePreemptible(llvm::Value *Global);
bool isPreemptible(llvm::Function *F);
bool hasExactDefinition(llvm::Function *F);
bool writesOnlyThroughArguments(llvm::Value *CallOrFunction);
uint64_t hiddenStateEffects(bool Writes);
llvm::Value *underlyingObject(llvm::Value *Pointer);
llvm::Value *stripOffsets(llvm::Module *M, llvm::Value *Pointer,
                          int64_t &Offset);
size_t attributeListIdentity(llvm::CallBase *Call);
rust::Vec<RawOperand> caseValues(llvm::Instruction *Switch);
uint64_t extractedOffset(llvm::Instruction *Extraction);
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
rust::Vec<RawOperand> partlyUsedIntegers(llvm::Function *F);
bool returnsNewObject(llvm::Instruction *I);
bool mayBeCapturedBefore(const llvm::DominatorTree &DT, llvm::Value *Pointer,
                         llvm::Instruction *Place);
bool mayBeCaptured(llvm::Instruction *I, uint32_t MostUses);
std::unique_ptr<llvm::LoopInfo> computeLoops(const llvm::DominatorTree &DT);
llvm::BasicBlock *innermostHeader(const llvm::LoopInfo &LI,
                                  llvm::BasicBlock *BB);
llvm::BasicBlock *outerHeader(const llvm::LoopInfo &LI,
                              llvm::BasicBlock *Header);

// serials.cpp
uint64_t assignSerial(llvm::Value *V);
uint64_t findSerial(llvm::Value *Address);
void forgetSerials();

// symbols.cpp
void setModuleNote(llvm::Module *M, rust::Str Name, bool IsSet);
rust::String moduleAssembly(llvm::Module *M);
llvm::Value *aliasedObject(llvm::Value *Alias);
llvm::Value *constantContents(llvm::Value *V);
bool isInterposable(llvm::Function *F);
bool isLibraryFunction(llvm::Function *F);
rust::String sourceName(rust::Str Mangled);
void expandConstantUsers(llvm::Value *Global);
void appendToCompilerUsed(llvm::Module *M, Values Globals);
void eraseVariable(llvm::Value *V);

// transform.cpp
void mergeIntoPredecessor(llvm::BasicBlock *BB);
llvm::BasicBlock *splitBefore(llvm::Instruction *I, rust::Str Name);
llvm::BasicBlock *splitPredecessors(llvm::BasicBlock *BB, Blocks Preds,
                                    rust::Str Suffix);
bool removeUnreachableBlocks(llvm::Function *F);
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
