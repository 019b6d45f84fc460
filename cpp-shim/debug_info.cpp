// Reading and writing debug records.
#include "compat.h"
#include "shim.h"
#include "wasmlower/src/ffi.rs.h"

using namespace llvm;
using namespace wasmlower;

static void append(rust::Vec<uint64_t> &Words, const DIExpression *Expression) {
  copy(Expression->getElements(), std::back_inserter(Words));
}

rust::Vec<RawRecord> wasmlower::recordsAt(Instruction *I) {
  rust::Vec<RawRecord> Records;
  compat::visitRecords(*I, [&](compat::Record &R) {
    RawRecord Raw{};
    Raw.handle = reinterpret_cast<size_t>(&R);
    Raw.kind = static_cast<uint8_t>(compat::kindOf(R));
    Raw.variable = R.getVariable();
    Raw.location = R.getDebugLoc().get();
    append(Raw.expression, R.getExpression());
    if (!R.isKillLocation())
      for (Value *Operand : R.location_ops())
        Raw.operands.push_back({Operand});
    if (compat::kindOf(R) == compat::RecordKind::Assign) {
      auto &Assign = compat::asAssign(R);
      Raw.address = Assign.isKillAddress() ? nullptr : Assign.getAddress();
      append(Raw.address_expression, Assign.getAddressExpression());
    }
    Records.push_back(std::move(Raw));
  });
  return Records;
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

void wasmlower::eraseRecord(size_t Handle) {
  reinterpret_cast<compat::Record *>(Handle)->eraseFromParent();
}

size_t wasmlower::operationLength(rust::Slice<const uint64_t> Words) {
  return DIExpression::ExprOperand(Words.data()).getSize();
}

void wasmlower::renameSubprogram(Function *F) {
  constexpr unsigned NameOperand = 2;
  if (DISubprogram *Subprogram = F->getSubprogram()) {
    MDString *Name = MDString::get(F->getContext(), F->getName());
    Subprogram->replaceOperandWith(NameOperand, Name);
    Subprogram->replaceLinkageName(Name);
  }
}
