// Errors, warnings, remarks and statistics, handed to the host compiler.
#include "shim.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Signals.h"

#include <cstdlib>
#include <mutex>

using namespace llvm;

// opt exits from inside an error's diagnostic, past the destructor that would
// delete its unfinished output file.
static void withOutputCleanup(function_ref<void()> Report) {
  static thread_local bool Reporting = false;
  [[maybe_unused]] static int Registered = std::atexit([] {
    if (Reporting)
      sys::RunInterruptHandlers();
  });
  SaveAndRestore Guard(Reporting, true);
  Report();
}

void wasmlower::reportInModule(Module *M, rust::Str Message) {
  withOutputCleanup([&] {
    M->getContext().emitError(M->getSourceFileName() + ": " + toRef(Message));
  });
}

void wasmlower::reportAt(Instruction *I, bool IsError, rust::Str Message) {
  const Function &F = *I->getFunction();
  DiagnosticLocation Place = I->getDebugLoc() && I->getDebugLoc().getLine()
                                 ? DiagnosticLocation(I->getDebugLoc())
                                 : DiagnosticLocation(F.getSubprogram());
  withOutputCleanup([&] {
    F.getContext().diagnose(DiagnosticInfoUnsupported(
        F, toRef(Message), Place, IsError ? DS_Error : DS_Warning));
  });
}

bool wasmlower::wantsRemarks(Module *M) {
  LLVMContext &Context = M->getContext();
  return Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isAnyRemarkEnabled();
}

void wasmlower::remarkAt(Instruction *I, bool Passed, rust::Str Pass,
                         rust::Str Name, rust::Str Message) {
  std::string PassName(Pass);
  auto Emit = [&](auto Remark) {
    I->getContext().diagnose(Remark << toRef(Message));
  };
  if (Passed)
    Emit(OptimizationRemark(PassName.c_str(), toRef(Name), I));
  else
    Emit(OptimizationRemarkMissed(PassName.c_str(), toRef(Name), I));
}

namespace {

// LLVM's own counters are statics that point to string literals.
struct OwningStatistic {
  std::string Pass, Name, Description;
  TrackingStatistic Counter{Pass.c_str(), Name.c_str(), Description.c_str()};

  OwningStatistic(rust::Str Pass, rust::Str Name, rust::Str Description)
      : Pass(Pass), Name(Name), Description(Description) {}
};

} // namespace

void wasmlower::addToStatistic(rust::Str Pass, rust::Str Name,
                               rust::Str Description, uint64_t Amount) {
  if (!AreStatisticsEnabled())
    return;
  static std::mutex Lock;
  // Leaked, because LLVM prints its counters after our statics are destroyed.
  static auto &All = *new StringMap<OwningStatistic>;
  std::lock_guard Guard(Lock);
  std::string Key = (toRef(Pass) + "." + toRef(Name)).str();
  All.try_emplace(Key, Pass, Name, Description).first->second.Counter += Amount;
}

bool wasmlower::isBisecting(Module *M) {
  return M->getContext().getOptPassGate().isEnabled();
}

bool wasmlower::mayRunStep(Module *M, rust::Str Step, rust::Str Subject) {
  return M->getContext().getOptPassGate().shouldRunPass(toRef(Step),
                                                        toRef(Subject));
}
