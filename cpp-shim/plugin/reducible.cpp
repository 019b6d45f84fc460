// Spares reducible functions the Wasm backend's search for irreducible loops.
//
// That search computes which blocks reach which, in quadratic time and memory,
// and a check after each call makes many blocks. We take its place in the
// pipeline, and run it only where a linear test finds something for it to do.
// So the code that comes out is the same.
#include "compat.h"
#include "host.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

using namespace llvm;

static const PassInfo *findPass(StringRef Name) {
  return PassRegistry::getPassRegistry()->getPassInfo(Name);
}

// Whether each block is reachable, and each edge that leads back goes to a
// dominator.
static bool isReducible(MachineFunction &MF) {
  DomTreeBase<MachineBasicBlock> Dominators;
  Dominators.recalculate(MF);
  SmallPtrSet<MachineBasicBlock *, 32> Earlier;
  for (MachineBasicBlock *Block : ReversePostOrderTraversal(&MF)) {
    Earlier.insert(Block);
    for (MachineBasicBlock *Next : Block->successors())
      if (Earlier.contains(Next) && !Dominators.dominates(Next, Block))
        return false;
  }
  return Earlier.size() == MF.size();
}

namespace {

// Makes the entry point of another pass accessible.
struct AnyMachinePass : MachineFunctionPass {
  using MachineFunctionPass::runOnMachineFunction;
};

struct FixIfIrreducible : MachineFunctionPass {
  static inline char ID;
  std::unique_ptr<MachineFunctionPass> Fix;

  explicit FixIfIrreducible(const PassInfo &Original)
      : MachineFunctionPass(ID),
        Fix(static_cast<MachineFunctionPass *>(Original.createPass())) {}

  StringRef getPassName() const override { return Fix->getPassName(); }

  bool runOnMachineFunction(MachineFunction &MF) override {
    return !isReducible(MF) &&
           (*Fix.*&AnyMachinePass::runOnMachineFunction)(MF);
  }
};

} // namespace

void wasmlower::spareReducibleFunctions(TargetPassConfig &Config) {
  constexpr char Disable[] = "wasm-disable-fix-irreducible-control-flow-pass";
  const PassInfo *Fix = findPass("wasm-fix-irreducible-control-flow");
  const PassInfo *Previous = findPass("wasm-nullify-dbg-value-lists");
  if (!Fix || !Previous || !hasOption(Disable) || wasGiven(Disable))
    return;
  turnOnSwitch(Disable);
  Config.insertPass(Previous->getTypeInfo(), new FixIfIrreducible(*Fix));
}
