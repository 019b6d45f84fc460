//! Instructions. A method for one opcode checks it, where LLVM would only assert.

use super::bindings::inkwell::values::{AsValueRef, InstructionValue};
use super::bindings::{LLVMValueRef, api, non_null};
use super::{Block, Call, Function, Opcode, Predicate, Type, Value};
use crate::ffi;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Instruction(InstructionValue<'static>);

impl Instruction {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        non_null(raw).map(|raw| Self(unsafe { InstructionValue::new(raw) }))
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.as_value_ref()
    }

    pub(crate) fn value(self) -> Value {
        Value(self.raw())
    }

    pub(crate) fn ty(self) -> Type {
        self.value().ty()
    }

    pub(crate) fn opcode(self) -> Opcode {
        unsafe { api::LLVMGetInstructionOpcode(self.raw()) }
    }

    pub(crate) fn block(self) -> Block {
        Block(unsafe { api::LLVMGetInstructionParent(self.raw()) })
    }

    pub(crate) fn function(self) -> Function {
        self.block().function()
    }

    pub(crate) fn next(self) -> Option<Self> {
        self.0.get_next_instruction().map(Self)
    }

    /// The next instruction that is no debug record. This one must not be a terminator.
    pub(crate) fn next_real(self) -> Self {
        let mut rest = std::iter::successors(self.next(), |instruction| instruction.next());
        rest.find(|next| !next.is_debug_record()).expect("a block has a terminator")
    }

    /// On LLVM 18, whether it is the call that stands for one.
    pub(crate) fn is_debug_record(self) -> bool {
        !unsafe { api::LLVMIsADbgInfoIntrinsic(self.raw()) }.is_null()
    }

    pub(crate) fn as_call(self) -> Option<Call> {
        matches!(self.opcode(), Opcode::LLVMCall | Opcode::LLVMInvoke).then_some(Call(self))
    }

    pub(crate) fn operand(self, index: u32) -> Value {
        assert!(index < self.0.get_num_operands());
        Value(unsafe { api::LLVMGetOperand(self.raw(), index) })
    }

    /// Each operand with its index.
    pub(crate) fn operands(self) -> impl Iterator<Item = (u32, Value)> {
        (0..).zip(self.value().operands())
    }

    /// The instruction before which this operand must be ready: for a phi, one in another block.
    pub(crate) fn place_of_use(self, operand: u32) -> Instruction {
        if self.opcode() == Opcode::LLVMPHI {
            self.incoming_block(operand).terminator()
        } else {
            self
        }
    }

    pub(crate) fn set_operand(self, index: u32, value: Value) {
        assert!(self.operand(index).ty() == value.ty());
        unsafe { api::LLVMSetOperand(self.raw(), index, value.0) }
    }

    pub(crate) fn erase(self) {
        assert!(!self.value().is_used(), "`{}` is still used", self.value().name());
        self.0.erase_from_basic_block();
    }

    /// Erases it, having restated the debug records that mention it in terms of its operands.
    pub(crate) fn erase_but_keep_records(self) {
        unsafe { ffi::salvage_records(self.raw().cast()) };
        self.erase();
    }

    pub(crate) fn replace_with(self, value: Value) {
        self.value().replace_uses_with(value);
        self.erase();
    }

    pub(crate) fn move_before(self, next: Instruction) {
        unsafe { ffi::move_before(self.raw().cast(), next.raw().cast()) }
    }

    /// Moves this instruction and all after it to a new block, which the old one branches to.
    /// The cost is what moves, so split a block at several places from the bottom up.
    pub(crate) fn split_before(self, name: &str) -> Block {
        Block(unsafe { ffi::split_before(self.raw().cast(), name) }.cast())
    }

    /// Whether this is an `alloca` that the prologue makes room for.
    pub(crate) fn is_static_alloca(self) -> bool {
        self.opcode() == Opcode::LLVMAlloca
            && self.block() == self.function().entry()
            && !unsafe { api::LLVMIsAConstantInt(self.operand(0).0) }.is_null()
    }

    /// Whether this allocates memory whose address never leaves the optimiser's sight.
    pub(crate) fn is_uncaptured_object(self) -> bool {
        const MOST_USES: u32 = 10_000;
        let is_object =
            self.value().is_alloca() || unsafe { ffi::returns_new_object(self.raw().cast()) };
        is_object && !unsafe { ffi::may_be_captured(self.raw().cast(), MOST_USES) }
    }

    /// Whether this is a load that is neither volatile nor atomic.
    pub(crate) fn is_plain_load(self) -> bool {
        self.opcode() == Opcode::LLVMLoad
            && unsafe {
                api::LLVMGetVolatile(self.raw()) == 0
                    && api::LLVMGetOrdering(self.raw()) as u32 == 0
            }
    }

    /// The bytes of one element of an `alloca`.
    pub(crate) fn allocated_size(self) -> u64 {
        let ty = Type(unsafe { api::LLVMGetAllocatedType(self.expect(Opcode::LLVMAlloca)) });
        self.function().module().size_of(ty)
    }

    pub(crate) fn predicate(self) -> Predicate {
        unsafe { api::LLVMGetICmpPredicate(self.expect(Opcode::LLVMICmp)) }
    }

    /// Whether this is a `getelementptr` into a structure.
    pub(crate) fn is_field_address(self) -> bool {
        self.opcode() == Opcode::LLVMGetElementPtr && !self.indexed_type().fields().is_empty()
    }

    /// The only index of a `getelementptr` that has one, and the bytes that it counts in.
    pub(crate) fn scaled_index(self) -> Option<(Value, u64)> {
        let stride = || self.function().module().size_of(self.indexed_type());
        (self.0.get_num_operands() == 2).then(|| (self.operand(1), stride()))
    }

    fn indexed_type(self) -> Type {
        Type(unsafe { api::LLVMGetGEPSourceElementType(self.expect(Opcode::LLVMGetElementPtr)) })
    }

    pub(crate) fn alignment(self) -> u32 {
        unsafe { api::LLVMGetAlignment(self.expect(Opcode::LLVMAlloca)) }
    }

    pub(crate) fn set_alignment(self, bytes: u32) {
        unsafe { api::LLVMSetAlignment(self.expect(Opcode::LLVMAlloca), bytes) }
    }

    /// A phi's values, each with the block that it comes from.
    pub(crate) fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        (0..unsafe { api::LLVMCountIncoming(self.expect(Opcode::LLVMPHI)) })
            .map(move |index| (self.operand(index), self.incoming_block(index)))
    }

    pub(crate) fn incoming_block(self, index: u32) -> Block {
        assert!(index < self.0.get_num_operands());
        Block(unsafe { api::LLVMGetIncomingBlock(self.expect(Opcode::LLVMPHI), index) })
    }

    pub(crate) fn add_incoming(self, mut value: Value, mut from: Block) {
        unsafe { api::LLVMAddIncoming(self.expect(Opcode::LLVMPHI), &mut value.0, &mut from.0, 1) }
    }

    /// Where this terminator unwinds to. `None` is the caller, or that it does not unwind.
    pub(crate) fn unwind_destination(self) -> Option<Block> {
        let unwinds = matches!(
            self.opcode(),
            Opcode::LLVMInvoke | Opcode::LLVMCatchSwitch | Opcode::LLVMCleanupRet
        );
        unwinds
            .then(|| non_null(unsafe { api::LLVMGetUnwindDest(self.raw()) }))
            .flatten()
            .map(Block)
    }

    /// Whether this `landingpad` is entered even if none of its clauses applies.
    pub(crate) fn is_cleanup(self) -> bool {
        unsafe { api::LLVMIsCleanup(self.expect(Opcode::LLVMLandingPad)) != 0 }
    }

    pub(crate) fn is_funclet_pad(self) -> bool {
        matches!(
            self.opcode(),
            Opcode::LLVMCatchSwitch | Opcode::LLVMCatchPad | Opcode::LLVMCleanupPad
        )
    }

    /// The `catchswitch` of a `catchpad`, or else the funclet that this pad is nested in.
    pub(crate) fn parent_pad(self) -> Option<Instruction> {
        assert!(self.is_funclet_pad());
        Value(unsafe { ffi::parent_pad(self.raw().cast()) }.cast()).as_instruction()
    }

    /// Takes a `catchswitch` or `cleanuppad` out of the funclet that it is nested in.
    pub(crate) fn leave_parent_pad(self) {
        assert!(self.opcode() != Opcode::LLVMCatchPad);
        let parent = self.parent_pad().expect("the pad is nested").value();
        let index = self.value().operands().position(|operand| operand == parent);
        self.set_operand(index.expect("the parent is an operand") as u32, parent.ty().zero());
    }

    fn expect(self, opcode: Opcode) -> LLVMValueRef {
        assert_eq!(self.opcode(), opcode);
        self.raw()
    }
}
