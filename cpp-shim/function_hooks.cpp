// The part of registering that llvm-plugin cannot do: chiefly the places in an
// optimising pipeline where Rust works on one function.
#include "compat.h"
#include "shim.h"

#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace {

template <typename Pass> struct Unnamed : PassInfoMixin<Pass> {
  // A printed pipeline must parse, and these hooks have no name of their own.
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << "no-op-function";
  }

  static StringRef name() { return "wasmlower"; }
};

struct PeepholePass : Unnamed<PeepholePass> {
  wasmlower::PeepholeHook Hook;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    return Hook(&F) ? PreservedAnalyses::allInSet<CFGAnalyses>()
                    : PreservedAnalyses::all();
  }
};

struct SplitterPass : Unnamed<SplitterPass> {
  wasmlower::SplitterHook Hook;
  bool IsAfter;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    Hook(&F, IsAfter);
    // Only records and unused loads change. Claiming more would have LLVM
    // simplify the function again, and so change its code.
    auto Preserved = PreservedAnalyses::all();
    if (IsAfter)
      Preserved.abandon<MemorySSAAnalysis>();
    return Preserved;
  }

  static bool isRequired() { return true; }
};

struct Progress {
  bool WillSplit = true, IsLate = false;
};

} // namespace

bool wasmlower::knowsPass(PassBuilder *Builder, rust::Str Name) {
  ModulePassManager Unused;
  return !errorToBool(Builder->parsePassPipeline(Unused, toRef(Name)));
}

void wasmlower::hookPeepholes(PassBuilder *Builder, PeepholeHook Hook) {
  Builder->registerPeepholeEPCallback([=](FunctionPassManager &Passes, auto) {
    Passes.addPass(PeepholePass{{}, Hook});
  });
}

void wasmlower::hookCoroutineSplitter(PassBuilder *Builder, SplitterHook Hook) {
  auto Seen = std::make_shared<Progress>();
  Builder->registerPipelineEarlySimplificationEPCallback(
      [Seen](auto &, auto, auto... Phase) {
        Seen->WillSplit = !compat::putsOffSplit(Phase...);
      });
  Builder->registerScalarOptimizerLateEPCallback(
      [Seen](auto &, auto) { Seen->IsLate = true; });
  // The peephole point after that one ends the simplification, and the splitter
  // follows.
  Builder->registerPeepholeEPCallback([=](FunctionPassManager &Passes, auto) {
    if (std::exchange(Seen->IsLate, false) && Seen->WillSplit)
      Passes.addPass(SplitterPass{{}, Hook, false});
  });
  Builder->registerCGSCCOptimizerLateEPCallback(
      [=](CGSCCPassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(
              createCGSCCToFunctionPassAdaptor(SplitterPass{{}, Hook, true}));
      });
}
