// Facts about the IR that the C API does not offer.
#include "compat.h"
#include "shim.h"
#include "wasmlower-ir/src/ffi.rs.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

uint32_t wasmlower::opcodeNumber(Instruction *I) { return I->getOpcode(); }

rust::Vec<rust::String> wasmlower::opcodeMnemonics() {
  rust::Vec<rust::String> Mnemonics;
  for (unsigned Opcode = 0; Opcode != Instruction::OtherOpsEnd; ++Opcode)
    Mnemonics.push_back(Instruction::getOpcodeName(Opcode));
  return Mnemonics;
}

bool wasmlower::isFlagAttribute(uint32_t Kind) {
  return Attribute::isEnumAttrKind(static_cast<Attribute::AttrKind>(Kind));
}

bool wasmlower::isScalable(Type *T) { return T->isScalableTy(); }

void wasmlower::makePreemptible(Value *Global) {
  cast<GlobalValue>(Global)->setVisibility(GlobalValue::DefaultVisibility);
  cast<GlobalValue>(Global)->setDSOLocal(false);
}

bool wasmlower::namesItsComdat(Value *Global) {
  const Comdat *Group = cast<GlobalValue>(Global)->getComdat();
  return Group && Group->getName() == Global->getName();
}

bool wasmlower::isPreemptible(Function *F) {
  return !F->isDSOLocal() && F->getParent()->getPICLevel() != PICLevel::NotPIC;
}

bool wasmlower::hasExactDefinition(Function *F) {
  return F->hasExactDefinition();
}

bool wasmlower::writesOnlyThroughArguments(Value *CallOrFunction) {
  auto *F = dyn_cast<Function>(CallOrFunction);
  MemoryEffects Effects =
      F ? F->getMemoryEffects()
        : cast<CallBase>(CallOrFunction)->getMemoryEffects();
  return Effects.getWithoutLoc(IRMemLocation::ArgMem).onlyReadsMemory();
}

uint64_t wasmlower::hiddenStateEffects(bool Writes) {
  return MemoryEffects::inaccessibleMemOnly(Writes ? ModRefInfo::Mod
                                                   : ModRefInfo::Ref)
      .toIntValue();
}

Value *wasmlower::underlyingObject(Value *Pointer) {
  return getUnderlyingObject(Pointer);
}

Value *wasmlower::stripOffsets(Module *M, Value *Pointer, int64_t &Offset) {
  return GetPointerBaseWithConstantOffset(Pointer, Offset, M->getDataLayout());
}

size_t wasmlower::attributeListIdentity(CallBase *Call) {
  return reinterpret_cast<size_t>(Call->getAttributes().getRawPointer());
}

rust::Vec<wasmlower::RawOperand> wasmlower::caseValues(Instruction *Switch) {
  rust::Vec<RawOperand> Values;
  for (auto Case : cast<SwitchInst>(Switch)->cases())
    Values.push_back({Case.getCaseValue()});
  return Values;
}

uint64_t wasmlower::extractedOffset(Instruction *Extraction) {
  Type *Int32 = Type::getInt32Ty(Extraction->getContext());
  SmallVector<Value *> Indices = {ConstantInt::get(Int32, 0)};
  for (unsigned Index : cast<ExtractValueInst>(Extraction)->indices())
    Indices.push_back(ConstantInt::get(Int32, Index));
  return Extraction->getModule()->getDataLayout().getIndexedOffsetInType(
      Extraction->getOperand(0)->getType(), Indices);
}

Value *wasmlower::funcletOf(CallBase *Call) {
  auto Bundle = Call->getOperandBundle(LLVMContext::OB_funclet);
  return Bundle ? Bundle->Inputs[0].get() : nullptr;
}

Value *wasmlower::parentPad(Instruction *Pad) {
  if (auto *Switch = dyn_cast<CatchSwitchInst>(Pad))
    return Switch->getParentPad();
  return cast<FuncletPadInst>(Pad)->getParentPad();
}

Instruction *wasmlower::firstInsertionPoint(BasicBlock *BB) {
  auto Point = BB->getFirstInsertionPt();
  return Point == BB->end() ? nullptr : &*Point;
}

std::unique_ptr<DominatorTree> wasmlower::computeDominators(Function *F) {
  return std::make_unique<DominatorTree>(*F);
}

bool wasmlower::dominatesOperand(const DominatorTree &DT, Instruction *User,
                                 uint32_t Index) {
  const Use &Operand = User->getOperandUse(Index);
  return DT.dominates(Operand.get(), Operand);
}

bool wasmlower::dominates(const DominatorTree &DT, Instruction *Definition,
                          Instruction *Place) {
  return DT.dominates(Definition, Place);
}

BasicBlock *wasmlower::immediateDominator(const DominatorTree &DT,
                                          BasicBlock *BB) {
  const DomTreeNode *Node = DT.getNode(BB);
  return Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
}

rust::Vec<double> wasmlower::blockFrequencies(Function *F) {
  DominatorTree DT(*F);
  LoopInfo LI(DT);
  BranchProbabilityInfo BPI(*F, LI, /*TLI=*/nullptr, &DT);
  BlockFrequencyInfo BFI(*F, BPI, LI);
  rust::Vec<double> Frequencies;
  double Entry = BFI.getEntryFreq().getFrequency();
  for (BasicBlock &BB : *F) {
    BlockFrequency Whole = BFI.getBlockFreq(&BB);
    Frequencies.push_back(Whole.getFrequency() / Entry);
    for (unsigned I = 0, E = succ_size(&BB); I != E; ++I)
      Frequencies.push_back(
          (Whole * BPI.getEdgeProbability(&BB, I)).getFrequency() / Entry);
  }
  return Frequencies;
}

rust::Vec<wasmlower::RawOperand> wasmlower::partlyUsedIntegers(Function *F) {
  AssumptionCache Assumptions(*F);
  DominatorTree DT(*F);
  DemandedBits Demanded(*F, Assumptions, DT);
  rust::Vec<RawOperand> Found;
  for (Instruction &I : instructions(F))
    if (I.getType()->isIntegerTy() && !Demanded.getDemandedBits(&I).isAllOnes())
      Found.push_back({&I});
  return Found;
}

bool wasmlower::returnsNewObject(Instruction *I) { return isNoAliasCall(I); }

bool wasmlower::mayBeCaptured(Instruction *I, uint32_t MostUses) {
  return compat::mayBeCaptured(I, MostUses);
}

bool wasmlower::mayBeCapturedBefore(const DominatorTree &DT, Value *Pointer,
                                    Instruction *Place) {
  return compat::mayBeCapturedBefore(Pointer, Place, DT);
}

std::unique_ptr<LoopInfo> wasmlower::computeLoops(const DominatorTree &DT) {
  return std::make_unique<LoopInfo>(DT);
}

static BasicBlock *headerOf(const Loop *L) {
  return L ? L->getHeader() : nullptr;
}

BasicBlock *wasmlower::innermostHeader(const LoopInfo &LI, BasicBlock *BB) {
  return headerOf(LI.getLoopFor(BB));
}

BasicBlock *wasmlower::outerHeader(const LoopInfo &LI, BasicBlock *Header) {
  const Loop *Inner = LI.getLoopFor(Header);
  return Inner ? headerOf(Inner->getParentLoop()) : nullptr;
}
