// Facts about a module's symbols, and edits to its lists of them.
#include "shim.h"

#include "compat.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

rust::String wasmlower::moduleAssembly(Module *M) {
  return rust::String::lossy(compat::moduleAssembly(*M));
}

Value *wasmlower::aliasedObject(Value *Alias) {
  return cast<GlobalAlias>(Alias)->getAliaseeObject();
}

Value *wasmlower::constantContents(Value *V) {
  auto *Variable = dyn_cast<GlobalVariable>(V);
  bool IsKnown = Variable && Variable->isConstant() &&
                 Variable->hasDefinitiveInitializer();
  return IsKnown ? Variable->getInitializer() : nullptr;
}

bool wasmlower::isInterposable(Function *F) { return F->isInterposable(); }

bool wasmlower::isLibraryFunction(Function *F) {
  LibFunc Which;
  TargetLibraryInfoImpl Library{Triple(F->getParent()->getTargetTriple())};
  return TargetLibraryInfo(Library).getLibFunc(F->getName(), Which);
}

rust::String wasmlower::sourceName(rust::Str Mangled) {
  std::string Symbol(Mangled);
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return rust::String::lossy(demangle(Symbol));
  std::unique_ptr<char, decltype(&free)> Name(
      Demangler.getFunctionName(nullptr, nullptr), free);
  return rust::String::lossy(Name.get());
}

void wasmlower::expandConstantUsers(Value *Global) {
  convertUsersOfConstantsToInstructions(cast<Constant>(Global));
}

void wasmlower::appendToCompilerUsed(Module *M, Values Globals) {
  auto AsGlobal = [](Value *V) { return cast<GlobalValue>(V); };
  llvm::appendToCompilerUsed(*M, to_vector(map_range(Globals, AsGlobal)));
}

void wasmlower::eraseVariable(Value *V) {
  auto *Variable = cast<GlobalVariable>(V);
  removeFromUsedLists(*Variable->getParent(),
                      [&](Constant *C) { return C == V; });
  Variable->removeDeadConstantUsers();
  if (Variable->use_empty())
    Variable->eraseFromParent();
}

void wasmlower::setModuleNote(Module *M, rust::Str Name, bool IsSet) {
  NamedMDNode *Note = M->getOrInsertNamedMetadata(toRef(Name));
  if (!IsSet)
    Note->eraseFromParent();
}
