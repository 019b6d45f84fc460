// Presents passes that are written in Rust to LLVM's pass managers.
//
// LLVM takes a pass's name, and whether it may be skipped, from its C++ type.
// Ours are rows of a table. So each sits in an adaptor, which the pass
// instrumentation ignores for its name, and which reports the row instead.
#include "adaptors.h"
#include "compat.h"
#include "host.h"
#include "wasmlower/src/adaptors.rs.h"

#include "llvm/Analysis/MemorySSA.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

#include <mutex>

using namespace llvm;
using wasmlower::Preserved;
using wasmlower::toRef;

static PreservedAnalyses toAnalyses(Preserved Which) {
  if (Which == Preserved::Nothing)
    return PreservedAnalyses::none();
  if (Which == Preserved::ControlFlow)
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  auto Analyses = PreservedAnalyses::all();
  if (Which == Preserved::AllButMemorySsa)
    Analyses.abandon<MemorySSAAnalysis>();
  return Analyses;
}

namespace {

// What the pass instrumentation asks of a pass.
struct Identity {
  StringRef Name;
  bool IsRequired;

  StringRef name() const { return Name; }
  bool isRequired() const { return IsRequired; }
};

template <typename Derived> struct Adaptor : PassInfoMixin<Derived> {
  static StringRef name() { return "WasmLowerPassAdaptor"; }
  static bool isRequired() { return true; }

  template <typename RustPass, typename Unit>
  static PreservedAnalyses runAs(Identity Row, const RustPass &Pass, Unit &IR,
                                 AnalysisManager<Unit> &Analyses) {
    auto Tools = Analyses.template getResult<PassInstrumentationAnalysis>(IR);
    if (!Tools.runBeforePass(Row, IR))
      return PreservedAnalyses::all();
    PreservedAnalyses Kept = toAnalyses(Pass.run(&IR));
    Analyses.invalidate(IR, Kept);
    Tools.runAfterPass(Row, IR, Kept);
    return Kept;
  }
};

struct ModuleAdaptor : Adaptor<ModuleAdaptor> {
  rust::Box<wasmlower::ModulePass> Pass;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    // Skipping one of these would change what the program means.
    return runAs({toRef(Pass->name()), /*IsRequired=*/true}, *Pass, M,
                 Analyses);
  }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << std::string(Pass->spelling());
  }
};

struct FunctionAdaptor : Adaptor<FunctionAdaptor> {
  rust::Box<wasmlower::FunctionPass> Pass;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (!Pass->appliesTo(&F))
      return PreservedAnalyses::all();
    return runAs({toRef(Pass->name()), Pass->isRequired()}, *Pass, F, Analyses);
  }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << toRef(Pass->name());
  }
};

// The code generator has the legacy pass manager, which knows a pass by an
// address that it has been told the name of.
struct CodeGenAdaptor : ModulePass {
  // Owns the pass, which cxx can box only in Rust.
  std::shared_ptr<rust::Vec<wasmlower::ModulePass>> Owner;
  const wasmlower::ModulePass &Pass;

  CodeGenAdaptor(decltype(Owner) Owner, const wasmlower::ModulePass &Pass)
      : ModulePass(idFor(toRef(Pass.name()))), Owner(Owner), Pass(Pass) {}

  static char &idFor(StringRef Name) {
    static std::mutex Lock;
    static auto &IDs = *new StringMap<char>;
    std::lock_guard Guard(Lock);
    auto [Entry, IsNew] = IDs.try_emplace(Name);
    if (IsNew)
      PassRegistry::getPassRegistry()->registerPass(
          *new PassInfo(Name, Name, &Entry->second, /*normal=*/nullptr,
                        /*isCFGOnly=*/false, /*is_analysis=*/false));
    return Entry->second;
  }

  bool runOnModule(Module &M) override {
    return Pass.run(&M) != Preserved::All;
  }
};

} // namespace

void wasmlower::addPass(ModulePassManager &Passes, rust::Box<ModulePass> Pass) {
  Passes.addPass(ModuleAdaptor{{}, std::move(Pass)});
}

void wasmlower::addPass(FunctionPassManager &Passes,
                        rust::Box<FunctionPass> Pass) {
  Passes.addPass(FunctionAdaptor{{}, std::move(Pass)});
}

void wasmlower::hookCodeGenerators() {
  compat::beforeCodeGen([](TargetMachine &TM, legacy::PassManagerBase &Passes,
                           TargetPassConfig &Config) {
    if (!TM.getTargetTriple().isWasm())
      return;
    spareReducibleFunctions(Config);
    auto Ours = std::make_shared<rust::Vec<ModulePass>>(
        enterCodeGenerator(TM.getOptLevel() != CodeGenOptLevel::None));
    for (const ModulePass &Pass : *Ours)
      Passes.add(new CodeGenAdaptor(Ours, Pass));
  });
}
