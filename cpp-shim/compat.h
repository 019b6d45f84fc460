// What differs between LLVM releases. No other C++ file tests the version.
#pragma once

#include "llvm/ADT/Any.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Pass.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#if LLVM_VERSION_MAJOR >= 21
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#endif

// The pass instrumentation knows a unit of IR by the address of these objects.
// rustc would hide a copy of ours, so the host would not recognise it. Later
// headers have these declarations themselves.
#if LLVM_VERSION_MAJOR < 20
extern template struct llvm::Any::TypeId<const llvm::Function *>;
extern template struct llvm::Any::TypeId<const llvm::Module *>;
#endif

namespace wasmlower::compat {

/// Calls `Hook` before each later run of a code generator. Before LLVM 21 there
/// is no such point, and it is never called.
inline void
beforeCodeGen([[maybe_unused]] void (*Hook)(llvm::TargetMachine &,
                                            llvm::legacy::PassManagerBase &,
                                            llvm::TargetPassConfig &)) {
#if LLVM_VERSION_MAJOR >= 21
  // Leaked, because the host's list may be destroyed before our statics are.
  new llvm::RegisterTargetPassConfigCallback(
      [Hook](llvm::TargetMachine &TM, auto &Passes, auto *Config) {
        Hook(TM, Passes, *Config);
      });
#endif
}

/// Whether a pipeline leaves coroutines whole for the linker. LLVM began to do
/// that when it began to tell its callbacks the phase.
inline bool putsOffSplit() { return false; }
inline bool putsOffSplit(llvm::ThinOrFullLTOPhase Phase) {
  return Phase == llvm::ThinOrFullLTOPhase::ThinLTOPreLink;
}

inline bool mayBeCaptured(const llvm::Value *Pointer, unsigned MostUses) {
#if LLVM_VERSION_MAJOR >= 21
  return llvm::PointerMayBeCaptured(Pointer, /*ReturnCaptures=*/true, MostUses);
#else
  return llvm::PointerMayBeCaptured(Pointer, /*ReturnCaptures=*/true,
                                    /*StoreCaptures=*/true, MostUses);
#endif
}

inline bool mayBeCapturedBefore(const llvm::Value *Pointer,
                                const llvm::Instruction *Place,
                                const llvm::DominatorTree &DT) {
  return llvm::PointerMayBeCapturedBefore(Pointer, /*ReturnCaptures=*/true,
#if LLVM_VERSION_MAJOR < 21
                                          /*StoreCaptures=*/true,
#endif
                                          Place, &DT);
}

/// From LLVM 23 it comes in fragments, and the C API aborts if there are
/// several.
inline std::string moduleAssembly(const llvm::Module &M) {
#if LLVM_VERSION_MAJOR >= 23
  std::string Text;
  for (const auto &Fragment : M.getModuleInlineAsm())
    Text += Fragment.Asm;
  return Text;
#else
  return M.getModuleInlineAsm();
#endif
}

inline const llvm::MCAsmInfo &asmInfo(const llvm::TargetMachine &TM) {
#if LLVM_VERSION_MAJOR >= 23
  return TM.getMCAsmInfo();
#else
  return *TM.getMCAsmInfo();
#endif
}

inline llvm::CodeExtractor extractor(llvm::ArrayRef<llvm::BasicBlock *> Region,
                                     bool AggregateArgs, std::string Suffix) {
  return llvm::CodeExtractor(Region, /*DT=*/nullptr, AggregateArgs,
                             /*BFI=*/nullptr, /*BPI=*/nullptr, /*AC=*/nullptr,
                             /*AllowVarArgs=*/false, /*AllowAlloca=*/false,
                             /*AllocationBlock=*/nullptr,
#if LLVM_VERSION_MAJOR >= 23
                             /*DeallocationBlocks=*/{},
#endif
                             std::move(Suffix));
}

enum class RecordKind : uint8_t { Value, Declare, Assign, DeclareValue };

// Before LLVM 19 a debug record is a call of an intrinsic.
#if LLVM_VERSION_MAJOR >= 19
using Record = llvm::DbgVariableRecord;

inline void visitRecords(llvm::Instruction &I,
                         llvm::function_ref<void(Record &)> Visit) {
  llvm::for_each(llvm::filterDbgVars(I.getDbgRecordRange()), Visit);
}

inline RecordKind kindOf(Record &R) {
  if (R.isDbgAssign())
    return RecordKind::Assign;
  if (R.isDbgValue())
    return RecordKind::Value;
  return R.isDbgDeclare() ? RecordKind::Declare : RecordKind::DeclareValue;
}

inline Record *asAssign(Record &R) { return &R; }

inline void insertRecord(bool IsDeclare, llvm::Metadata *Operands,
                         llvm::DILocalVariable *Variable,
                         llvm::DIExpression *Expression,
                         llvm::DILocation *Location, llvm::Instruction &Next) {
  auto Kind =
      IsDeclare ? Record::LocationType::Declare : Record::LocationType::Value;
  Next.getParent()->insertDbgRecordBefore(
      new Record(Operands, Variable, Expression, Location, Kind),
      Next.getIterator());
}
#else
using Record = llvm::DbgVariableIntrinsic;

inline void visitRecords(llvm::Instruction &I,
                         llvm::function_ref<void(Record &)> Visit) {
  if (auto *R = llvm::dyn_cast<Record>(&I))
    Visit(*R);
}

inline RecordKind kindOf(Record &R) {
  if (llvm::isa<llvm::DbgAssignIntrinsic>(R))
    return RecordKind::Assign;
  return llvm::isa<llvm::DbgValueInst>(R) ? RecordKind::Value
                                          : RecordKind::Declare;
}

inline auto *asAssign(Record &R) {
  return llvm::cast<llvm::DbgAssignIntrinsic>(&R);
}

inline void insertRecord(bool IsDeclare, llvm::Metadata *Operands,
                         llvm::DILocalVariable *Variable,
                         llvm::DIExpression *Expression,
                         llvm::DILocation *Location, llvm::Instruction &Next) {
  auto Wrap = [&](llvm::Metadata *Node) -> llvm::Value * {
    return llvm::MetadataAsValue::get(Next.getContext(), Node);
  };
  auto ID =
      IsDeclare ? llvm::Intrinsic::dbg_declare : llvm::Intrinsic::dbg_value;
  llvm::CallInst::Create(llvm::Intrinsic::getDeclaration(Next.getModule(), ID),
                         {Wrap(Operands), Wrap(Variable), Wrap(Expression)}, "",
                         &Next)
      ->setDebugLoc(Location);
}
#endif

} // namespace wasmlower::compat
