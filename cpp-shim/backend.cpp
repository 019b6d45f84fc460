// Settings of the code generator that will compile our output.
#include "compat.h"
#include "shim.h"

#include "llvm-c/Core.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/MC/MCAsmInfo.h"

#include <mutex>

using namespace llvm;

static void useWasmExceptionModel(TargetMachine &TM,
                                  legacy::PassManagerBase &) {
  if (!TM.getTargetTriple().isWasm())
    return;
  TM.Options.ExceptionModel = ExceptionHandling::Wasm;
  // The target machine owns this copy of the setting, and offers no setter.
  const_cast<MCAsmInfo *>(TM.getMCAsmInfo())
      ->setExceptionsType(ExceptionHandling::Wasm);
}

void wasmlower::enableWasmExceptionModel() {
  static std::once_flag Registered;
  std::call_once(Registered, compat::beforeCodeGen, useWasmExceptionModel);
}

uint32_t wasmlower::assemblerDialect(Module *M) {
  const char *Triple = LLVMGetTarget(wrap(M));
  LLVMTargetRef Target;
  if (LLVMGetTargetFromTriple(Triple, &Target, /*ErrorMessage=*/nullptr))
    return 0;
  std::unique_ptr<TargetMachine> TM(reinterpret_cast<TargetMachine *>(
      LLVMCreateTargetMachine(Target, Triple, "", "", LLVMCodeGenLevelNone,
                              LLVMRelocDefault, LLVMCodeModelDefault)));
  return TM ? TM->getMCAsmInfo()->getAssemblerDialect() : 0;
}
