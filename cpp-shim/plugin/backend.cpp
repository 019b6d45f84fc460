// Settings of the code generator that will compile our output.
#include "compat.h"
#include "host.h"

#include "llvm-c/Core.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"

#include <mutex>

using namespace llvm;

static void useWasmExceptionModel(TargetMachine &TM, legacy::PassManagerBase &,
                                  TargetPassConfig &) {
  if (!TM.getTargetTriple().isWasm())
    return;
  TM.Options.ExceptionModel = ExceptionHandling::Wasm;
  // The target machine owns this copy of the setting, and offers no setter.
  const_cast<MCAsmInfo &>(wasmlower::compat::asmInfo(TM))
      .setExceptionsType(ExceptionHandling::Wasm);
}

void wasmlower::enableWasmExceptionModel() {
  static std::once_flag Registered;
  std::call_once(Registered, compat::beforeCodeGen, useWasmExceptionModel);
}

bool wasmlower::writesIntelSyntax(Module *M) {
  const char *Triple = LLVMGetTarget(wrap(M));
  LLVMTargetRef Target;
  if (!StringRef(Triple).starts_with("x86_64-") ||
      LLVMGetTargetFromTriple(Triple, &Target, /*ErrorMessage=*/nullptr))
    return false;
  std::unique_ptr<TargetMachine> TM(reinterpret_cast<TargetMachine *>(
      LLVMCreateTargetMachine(Target, Triple, "", "", LLVMCodeGenLevelNone,
                              LLVMRelocDefault, LLVMCodeModelDefault)));
  return TM &&
         compat::asmInfo(*TM).getAssemblerDialect() == InlineAsm::AD_Intel;
}
