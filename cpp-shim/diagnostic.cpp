// Errors, warnings and remarks, handed to the host compiler.
#include "shim.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Signals.h"

#include <cstdlib>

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
