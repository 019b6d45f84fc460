// LLVM's own editing utilities: mechanism, never policy.
#include "compat.h"
#include "shim.h"

#include "llvm/IR/Constants.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

static ArrayRef<BasicBlock *> toArray(wasmlower::Blocks Blocks) {
  return {Blocks.data(), Blocks.size()};
}

BasicBlock *wasmlower::splitBefore(Instruction *I, rust::Str Name) {
  auto First = I->getIterator();
  // The debug records in front of the instruction go with it.
  First.setHeadBit(true);
  return I->getParent()->splitBasicBlock(First, toRef(Name));
}

BasicBlock *wasmlower::splitPredecessors(BasicBlock *BB, Blocks Preds,
                                         rust::Str Suffix) {
  return SplitBlockPredecessors(BB, toArray(Preds), std::string(Suffix).c_str(),
                                static_cast<DomTreeUpdater *>(nullptr));
}

void wasmlower::mergeIntoPredecessor(BasicBlock *BB) {
  MergeBlockIntoPredecessor(BB);
}

bool wasmlower::removeUnreachableBlocks(Function *F) {
  return EliminateUnreachableBlocks(*F);
}

void wasmlower::replaceWithReaching(Values Old, Values Definitions) {
  SSAUpdater Updater;
  Updater.Initialize(Old.front()->getType(), "");
  for (Value *V : Definitions)
    Updater.AddAvailableValue(cast<Instruction>(V)->getParent(), V);
  for (Value *V : Old) {
    auto *I = cast<Instruction>(V);
    I->replaceAllUsesWith(Updater.GetValueInMiddleOfBlock(I->getParent()));
    I->eraseFromParent();
  }
}

Instruction *wasmlower::invokeToCall(Instruction *Invoke) {
  return changeToCall(cast<InvokeInst>(Invoke));
}

Instruction *wasmlower::callBeforeInvoke(Instruction *Invoke) {
  CallInst *Call = createCallMatchingInvoke(cast<InvokeInst>(Invoke));
  Call->insertInto(Invoke->getParent(), Invoke->getIterator());
  Call->takeName(Invoke);
  Invoke->replaceAllUsesWith(Call);
  return Call;
}

void wasmlower::callToInvoke(Instruction *Call, BasicBlock *Pad) {
  changeToInvokeAndSplitBasicBlock(cast<CallInst>(Call), Pad);
}

CallBase *wasmlower::versionCall(CallBase *Call, Value *Callee) {
  return &versionCallSite(*Call, Callee, /*BranchWeights=*/nullptr);
}

void wasmlower::dropFunclet(CallBase *Call) {
  CallBase *Bare = CallBase::removeOperandBundle(Call, LLVMContext::OB_funclet);
  ReplaceInstWithInst(Call, Bare);
}

void wasmlower::salvageRecords(Instruction *I) { salvageDebugInfo(*I); }

void wasmlower::moveBefore(Instruction *I, Instruction *Next) {
  I->moveBefore(*Next->getParent(), Next->getIterator());
}

Function *wasmlower::extractRegion(Blocks Region, rust::Str Suffix,
                                   bool InStructure) {
  CodeExtractorAnalysisCache Cache(*Region.front()->getParent());
  return compat::extractor(toArray(Region), InStructure, std::string(Suffix))
      .extractCodeRegion(Cache);
}

void wasmlower::removeDeadConstantUsers(Function *F) {
  F->removeDeadConstantUsers();
}

void wasmlower::eraseContents(Module *M) {
  M->dropAllReferences();
  for (GlobalValue &Global : make_early_inc_range(M->global_values())) {
    Global.replaceAllUsesWith(PoisonValue::get(Global.getType()));
    Global.eraseFromParent();
  }
}
