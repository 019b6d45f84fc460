// Registers the table of passes with LLVM 19 and later.
#include "plugin.h"
#include "compat.h"
#include "wasmlower/src/plugin/through_shim.rs.h"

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

} // namespace

uint32_t wasmlower::pluginApiVersion() { return LLVM_PLUGIN_API_VERSION; }

void wasmlower::registerCallbacks(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Text, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement> Inner) {
        return Inner.empty() &&
               addNamed(rust::String::lossy(Text.str()), Passes);
      });
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
        addOptimizerLast(Level != OptimizationLevel::O0, Passes);
      });
}

void wasmlower::addPass(PassManager &Passes, rust::Box<Scheduled> Pass) {
  Passes.addPass(RustPass(std::move(Pass)));
}
