// The callbacks through which a PassBuilder asks Rust for passes.
#include "adaptors.h"
#include "compat.h"
#include "wasmlower/src/adaptors.rs.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

// `Add` tells whether it knew the name.
template <typename Manager>
static void registerParser(PassBuilder &Builder,
                           bool (*Add)(rust::Str, Manager &)) {
  Builder.registerPipelineParsingCallback(
      [Add](StringRef Text, Manager &Passes,
            ArrayRef<PassBuilder::PipelineElement> Inner) {
        return Inner.empty() && Add(rust::String::lossy(Text.str()), Passes);
      });
}

uint32_t wasmlower::pluginApiVersion() { return LLVM_PLUGIN_API_VERSION; }

bool wasmlower::knowsPass(PassBuilder &Builder, rust::Str Name) {
  ModulePassManager Unused;
  return !errorToBool(Builder.parsePassPipeline(Unused, toRef(Name)));
}

void wasmlower::registerName(PassBuilder &Builder, rust::Str Name,
                             rust::Str Pass) {
  if (auto *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(toRef(Name), toRef(Pass));
}

void wasmlower::registerModuleCallbacks(PassBuilder &Builder,
                                        rust::Box<Pipeline> State) {
  registerParser<ModulePassManager>(Builder, addNamedPass);
  auto Shared = std::make_shared<rust::Box<Pipeline>>(std::move(State));
  auto AddingAt = [Shared](Point Where) {
    return [=](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
      addPassesAt(**Shared, Where, Level != OptimizationLevel::O0, Passes);
    };
  };
  Builder.registerPipelineStartEPCallback(AddingAt(Point::Start));
  Builder.registerPipelineEarlySimplificationEPCallback(
      AddingAt(Point::EarlySimplification));
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      AddingAt(Point::FullLinkStart));
  Builder.registerOptimizerLastEPCallback(AddingAt(Point::OptimizerLast));
}

void wasmlower::registerFunctionCallbacks(PassBuilder &Builder) {
  registerParser<FunctionPassManager>(Builder, addNamedStep);

  // LLVM has no extension point before its coroutine splitter. But the peephole
  // point that follows the late scalar one is the last thing to run before it.
  struct Progress {
    bool WillSplit = true, IsLate = false;
  };
  auto Seen = std::make_shared<Progress>();
  Builder.registerPipelineEarlySimplificationEPCallback(
      [Seen](ModulePassManager &Passes, OptimizationLevel Level,
             auto... Phase) {
        Seen->WillSplit = !compat::putsOffSplit(Phase...);
        if (Level == OptimizationLevel::O0)
          return;
        FunctionPassManager Steps;
        addStepsAt(Hook::BeforeSimplification, Steps);
        Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Steps)));
      });
  Builder.registerScalarOptimizerLateEPCallback(
      [Seen](auto &, auto) { Seen->IsLate = true; });
  Builder.registerPeepholeEPCallback([Seen](FunctionPassManager &Passes, auto) {
    addStepsAt(Hook::Peephole, Passes);
    if (std::exchange(Seen->IsLate, false) && Seen->WillSplit)
      addStepsAt(Hook::BeforeSplit, Passes);
  });
  Builder.registerCGSCCOptimizerLateEPCallback(
      [](CGSCCPassManager &Passes, OptimizationLevel Level) {
        if (Level == OptimizationLevel::O0)
          return;
        FunctionPassManager Steps;
        addStepsAt(Hook::AfterSplit, Steps);
        addStepsAt(Hook::BeforeSimplification, Steps);
        Passes.addPass(createCGSCCToFunctionPassAdaptor(std::move(Steps)));
      });
}
