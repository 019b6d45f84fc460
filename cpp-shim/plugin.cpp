// Registers the table of passes with LLVM 19 and later.
#include "plugin.h"
#include "compat.h"
#include "wasmlower/src/plugin/through_shim.rs.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace {

struct RustPass : PassInfoMixin<RustPass> {
  rust::Box<wasmlower::Scheduled> Pass;

  explicit RustPass(rust::Box<wasmlower::Scheduled> Pass)
      : Pass(std::move(Pass)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return wasmlower::runScheduled(*Pass, &M) ? PreservedAnalyses::none()
                                              : PreservedAnalyses::all();
  }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << std::string(Pass->spelling());
  }

  static StringRef name() { return "wasmlower"; }

  // Skipping a lowering changes what the program means.
  static bool isRequired() { return true; }
};

struct CodeGenPass : ModulePass {
  static inline char ID;
  bool Optimizing;

  explicit CodeGenPass(bool Optimizing)
      : ModulePass(ID), Optimizing(Optimizing) {}

  bool runOnModule(Module &M) override {
    return wasmlower::runInCodeGenerator(Optimizing, &M);
  }

  StringRef getPassName() const override { return RustPass::name(); }
};

} // namespace

uint32_t wasmlower::pluginApiVersion() { return LLVM_PLUGIN_API_VERSION; }

void wasmlower::registerCallbacks(PassBuilder *Builder,
                                  rust::Box<Pipeline> State) {
  Builder->registerPipelineParsingCallback(
      [](StringRef Text, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement> Inner) {
        return Inner.empty() &&
               addNamed(rust::String::lossy(Text.str()), Passes);
      });
  auto Shared = std::make_shared<rust::Box<Pipeline>>(std::move(State));
  auto AddingAt = [Shared](Point Where) {
    return [=](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
      addAt(**Shared, Where, Level != OptimizationLevel::O0, Passes);
    };
  };
  Builder->registerPipelineStartEPCallback(AddingAt(Point::Start));
  Builder->registerPipelineEarlySimplificationEPCallback(
      AddingAt(Point::EarlySimplification));
  Builder->registerFullLinkTimeOptimizationEarlyEPCallback(
      AddingAt(Point::FullLinkStart));
  Builder->registerOptimizerLastEPCallback(AddingAt(Point::OptimizerLast));
}

void wasmlower::hookCodeGenerators() {
  compat::beforeCodeGen([](TargetMachine &TM, legacy::PassManagerBase &Passes) {
    if (TM.getTargetTriple().isWasm() && enterCodeGenerator())
      Passes.add(new CodeGenPass(TM.getOptLevel() != CodeGenOptLevel::None));
  });
}

void wasmlower::addPass(PassManager &Passes, rust::Box<Scheduled> Pass) {
  Passes.addPass(RustPass(std::move(Pass)));
}
