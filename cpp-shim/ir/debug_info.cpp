// Reading and writing debug records.
#include "compat.h"
#include "shim.h"
#include "wasmlower-ir/src/ffi.rs.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace wasmlower;

// LLVM has few setters, and the place of an operand differs between releases.
static void replaceOperand(MDNode *Node, Metadata *Old, Metadata *New) {
  for (unsigned Index = 0; Old && Index < Node->getNumOperands(); ++Index)
    if (Node->getOperand(Index) == Old)
      Node->replaceOperandWith(Index, New);
}

static void append(rust::Vec<uint64_t> &Words, const DIExpression *Expression) {
  copy(Expression->getElements(), std::back_inserter(Words));
}

static RawRecord read(compat::Record &R, Instruction &Next) {
  RawRecord Raw{};
  Raw.handle = reinterpret_cast<size_t>(&R);
  Raw.next = &Next;
  Raw.kind = static_cast<uint8_t>(compat::kindOf(R));
  Raw.variable = R.getVariable();
  Raw.location = R.getDebugLoc().get();
  append(Raw.expression, R.getExpression());
  if (!R.isKillLocation())
    for (Value *Operand : R.location_ops())
      Raw.operands.push_back({Operand});
  if (compat::kindOf(R) == compat::RecordKind::Assign) {
    auto *Assign = compat::asAssign(R);
    Raw.address = Assign->isKillAddress() ? nullptr : Assign->getAddress();
    for (Instruction *Store : at::getAssignmentInsts(Assign))
      Raw.stores.push_back({Store});
    append(Raw.address_expression, Assign->getAddressExpression());
  }
  return Raw;
}

static bool isSelected(compat::Record &R, Selection Which) {
  if (Which == Selection::NotInlined)
    return !R.getDebugLoc().getInlinedAt();
  if (Which == Selection::DeclaredValues)
    return compat::kindOf(R) == compat::RecordKind::DeclareValue;
  return Which == Selection::All ||
         (R.getNumVariableLocationOps() > 1 &&
          isa<ConstantInt>(R.getVariableLocationOp(0)));
}

rust::Vec<RawRecord> wasmlower::recordsIn(Function *F, Selection Which) {
  rust::Vec<RawRecord> Records;
  for (Instruction &I : instructions(F))
    compat::visitRecords(I, [&](compat::Record &R) {
      if (isSelected(R, Which))
        Records.push_back(read(R, I));
    });
  return Records;
}

RawRecord wasmlower::readMarker(CallBase *Call) {
  auto Argument = [&](unsigned Index) -> Metadata * {
    auto *Wrapper = dyn_cast<MetadataAsValue>(Call->getArgOperand(Index));
    return Wrapper ? Wrapper->getMetadata() : nullptr;
  };
  RawRecord Raw{};
  if (auto *Operand = dyn_cast_or_null<ValueAsMetadata>(Argument(0)))
    Raw.operands.push_back({Operand->getValue()});
  Raw.variable = dyn_cast_or_null<DILocalVariable>(Argument(1));
  Raw.location = Call->getDebugLoc().get();
  auto *Expression = dyn_cast_or_null<DIExpression>(Argument(2));
  if (Expression && Expression->isValid()) {
    append(Raw.expression, Expression);
    Raw.handle = reinterpret_cast<size_t>(Call);
  }
  return Raw;
}

void wasmlower::insertRecord(const RawRecord &Raw, Instruction *Next) {
  LLVMContext &Context = Next->getContext();
  auto *Expression = DIExpression::get(
      Context, {Raw.expression.data(), Raw.expression.size()});
  SmallVector<ValueAsMetadata *> Operands;
  for (const RawOperand &Operand : Raw.operands)
    Operands.push_back(ValueAsMetadata::get(Operand.value));
  bool IsList = any_of(Expression->expr_ops(), [](auto Op) {
    return Op.getOp() == dwarf::DW_OP_LLVM_arg;
  });
  Metadata *Location = Operands.front();
  if (IsList)
    Location = DIArgList::get(Context, Operands);
  bool IsDeclare =
      Raw.kind == static_cast<uint8_t>(compat::RecordKind::Declare);
  compat::insertRecord(IsDeclare, Location, cast<DILocalVariable>(Raw.variable),
                       Expression, cast<DILocation>(Raw.location), *Next);
}

bool wasmlower::hasRecord(Instruction *Near, size_t Handle) {
  auto HasIt = [Handle](Instruction &I) {
    bool Found = false;
    compat::visitRecords(I, [&](compat::Record &R) {
      Found |= reinterpret_cast<size_t>(&R) == Handle;
    });
    return Found;
  };
  return HasIt(*Near) || any_of(instructions(Near->getFunction()), HasIt);
}

void wasmlower::eraseRecord(size_t Handle) {
  reinterpret_cast<compat::Record *>(Handle)->eraseFromParent();
}

size_t wasmlower::operationLength(rust::Slice<const uint64_t> Words) {
  return DIExpression::ExprOperand(Words.data()).getSize();
}

void wasmlower::renameSubprogram(Function *F) {
  if (DISubprogram *Subprogram = F->getSubprogram())
    replaceOperand(Subprogram, Subprogram->getRawName(),
                   MDString::get(F->getContext(), F->getName()));
}

rust::String wasmlower::debugName(Metadata *Node) {
  auto *Variable = dyn_cast<DIVariable>(Node);
  return rust::String::lossy(
      (Variable ? Variable->getName() : cast<DIScope>(Node)->getName()).str());
}

uint64_t wasmlower::variableBits(Metadata *Variable) {
  return cast<DIVariable>(Variable)->getSizeInBits().value_or(0);
}

uint32_t wasmlower::variableEncoding(Metadata *Variable) {
  DIType *T = cast<DIVariable>(Variable)->getType();
  // A qualifier or a typedef has no size of its own.
  while (isa_and_nonnull<DIDerivedType>(T) && !T->getSizeInBits())
    T = cast<DIDerivedType>(T)->getBaseType();
  auto *Basic = dyn_cast_or_null<DIBasicType>(T);
  return Basic ? Basic->getEncoding() : 0;
}

bool wasmlower::isParameter(Metadata *Variable) {
  return cast<DILocalVariable>(Variable)->isParameter();
}

Metadata *wasmlower::parentScope(Metadata *Scope) {
  auto *Block = dyn_cast<DILexicalBlockBase>(Scope);
  return Block ? Block->getScope() : nullptr;
}

Metadata *wasmlower::asLocal(Metadata *Variable) {
  auto *Old = cast<DILocalVariable>(Variable);
  auto *New = DILocalVariable::get(
      Old->getContext(), Old->getScope(), Old->getName(), Old->getFile(),
      Old->getLine(), Old->getType(), /*Arg=*/0, Old->getFlags(),
      Old->getAlignInBits(), Old->getAnnotations());
  DISubprogram *Subprogram = Old->getScope()->getSubprogram();
  if (New != Old) {
    SmallVector<Metadata *> Retained(Subprogram->getRetainedNodes().begin(),
                                     Subprogram->getRetainedNodes().end());
    std::replace(Retained.begin(), Retained.end(), Variable,
                 static_cast<Metadata *>(New));
    Subprogram->replaceRetainedNodes(MDTuple::get(Old->getContext(), Retained));
  }
  return New;
}

Metadata *wasmlower::typeOf(Metadata *Node) {
  if (auto *Variable = dyn_cast<DIVariable>(Node))
    return Variable->getType();
  auto *Derived = dyn_cast<DIDerivedType>(Node);
  return Derived ? Derived->getBaseType() : nullptr;
}

void wasmlower::setTypeOf(Metadata *Node, Metadata *Type) {
  replaceOperand(cast<MDNode>(Node), typeOf(Node), Type);
}

void wasmlower::setTypeName(Metadata *Node, rust::Str Name) {
  auto *Type = cast<DIType>(Node);
  replaceOperand(Type, Type->getRawName(),
                 Name.empty() ? nullptr
                              : MDString::get(Type->getContext(), toRef(Name)));
}

rust::Vec<size_t> wasmlower::elementsOf(Metadata *Node) {
  rust::Vec<size_t> Elements;
  if (auto *Class = dyn_cast<DICompositeType>(Node))
    for (DINode *Element : Class->getElements())
      if (Element)
        Elements.push_back(reinterpret_cast<size_t>(Element));
  if (auto *Subprogram = dyn_cast<DISubprogram>(Node))
    if (DISubroutineType *Signature = Subprogram->getType())
      for (DIType *Type : Signature->getTypeArray())
        Elements.push_back(reinterpret_cast<size_t>(Type));
  return Elements;
}

Metadata *wasmlower::attachedType(Function *F, uint32_t Kind) {
  return dyn_cast_or_null<DIType>(F->getMetadata(Kind));
}

rust::Vec<size_t> wasmlower::retainedVariables(Function *F) {
  rust::Vec<size_t> Variables;
  for (auto *Node : F->getSubprogram()->getRetainedNodes())
    if (isa<DILocalVariable>(Node))
      Variables.push_back(reinterpret_cast<size_t>(Node));
  return Variables;
}

void wasmlower::retainVariable(Function *F, Metadata *Variable) {
  DISubprogram *Subprogram = F->getSubprogram();
  SmallVector<Metadata *> Retained(Subprogram->getRetainedNodes().begin(),
                                   Subprogram->getRetainedNodes().end());
  Retained.push_back(Variable);
  Subprogram->replaceRetainedNodes(MDTuple::get(F->getContext(), Retained));
}
