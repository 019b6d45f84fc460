//! Instructions. A method for one opcode checks it, where LLVM would only assert.

use crate::bindings::{LLVMValueRef, api, non_null};
use crate::ffi;
use crate::handle::{Block, Call, Function, Instruction, Type, Value};
use crate::opcode::{Opcode, Predicate};

impl Instruction {
    pub fn ty(self) -> Type {
        self.value().ty()
    }

    pub fn opcode(self) -> Opcode {
        Opcode::numbered(unsafe { ffi::opcode_number(self.raw().cast()) })
    }

    pub fn block(self) -> Block {
        Block::new(unsafe { api::LLVMGetInstructionParent(self.raw()) })
    }

    pub fn function(self) -> Function {
        self.block().function()
    }

    pub fn next(self) -> Option<Self> {
        Self::new(unsafe { api::LLVMGetNextInstruction(self.raw()) })
    }

    /// The next instruction that is no debug record. This one must not be a terminator.
    pub fn next_real(self) -> Self {
        let mut rest = std::iter::successors(self.next(), |instruction| instruction.next());
        rest.find(|next| !next.is_debug_record()).expect("a block has a terminator")
    }

    /// Whether this is a debug intrinsic call, which is how LLVM 18 represents a debug record.
    pub fn is_debug_record(self) -> bool {
        !unsafe { api::LLVMIsADbgInfoIntrinsic(self.raw()) }.is_null()
    }

    pub fn as_call(self) -> Option<Call> {
        matches!(self.opcode(), Opcode::Call | Opcode::Invoke).then_some(Call(self))
    }

    pub fn operand(self, index: u32) -> Value {
        self.value().operand(index)
    }

    /// Each operand with its index.
    pub fn operands(self) -> impl Iterator<Item = (u32, Value)> {
        (0..).zip(self.value().operands())
    }

    /// The instruction before which this operand must be available. For a phi, that is the
    /// terminator of the incoming block.
    pub fn place_of_use(self, operand: u32) -> Instruction {
        if self.opcode() == Opcode::Phi { self.incoming_block(operand).terminator() } else { self }
    }

    pub fn set_operand(self, index: u32, value: Value) {
        self.operand(index).expect_replaceable_by(value);
        // LLVM assumes that these operands are constants, without checking.
        let needs_constant = match self.opcode() {
            Opcode::Switch => index > 0 && self.operand(index).is_constant(),
            Opcode::GetElementPtr => index > 1 && self.operand(index).is_constant(),
            opcode => opcode == Opcode::LandingPad,
        };
        assert!(!needs_constant, "operand {index} of a {:?} cannot be replaced", self.opcode());
        unsafe { api::LLVMSetOperand(self.raw_mut(), index, value.raw()) }
    }

    pub fn erase(self) {
        assert!(!self.value().is_used(), "`{}` is still used", self.value().name());
        unsafe { api::LLVMInstructionEraseFromParent(self.raw_mut()) }
    }

    /// Erases the instruction, after salvaging the debug records that use it.
    pub fn erase_but_keep_records(self) {
        unsafe { ffi::salvage_records(self.raw().cast()) };
        self.erase();
    }

    pub fn replace_with(self, value: Value) {
        self.value().replace_uses_with(value);
        self.erase();
    }

    pub fn move_before(self, next: Instruction) {
        unsafe { ffi::move_before(self.raw_mut().cast(), next.raw().cast()) }
    }

    /// Moves this instruction and all after it to a new block, which the old one branches to. The
    /// cost is proportional to what moves, so to split a block at several places, work from the
    /// bottom up.
    pub fn split_before(self, name: &str) -> Block {
        assert!(self.opcode() != Opcode::Phi);
        // LLVM reads the terminator, so check that there is one.
        let _terminator = self.block().terminator();
        Block::new(unsafe { ffi::split_before(self.raw_mut().cast(), name) }.cast())
    }

    /// Whether this is an `alloca` that the prologue makes room for.
    pub fn is_static_alloca(self) -> bool {
        self.opcode() == Opcode::Alloca
            && self.block() == self.function().entry()
            && !unsafe { api::LLVMIsAConstantInt(self.operand(0).raw()) }.is_null()
    }

    /// Whether this is an `alloca` or an allocation call whose result is never captured.
    pub fn is_uncaptured_object(self) -> bool {
        const MOST_USES: u32 = 10_000;
        let is_object =
            self.value().is_alloca() || unsafe { ffi::returns_new_object(self.raw().cast()) };
        is_object && !unsafe { ffi::may_be_captured(self.raw().cast(), MOST_USES) }
    }

    /// Whether this is a load that is neither volatile nor atomic.
    pub fn is_plain_load(self) -> bool {
        self.opcode() == Opcode::Load
            && unsafe {
                api::LLVMGetVolatile(self.raw()) == 0
                    && api::LLVMGetOrdering(self.raw()) as u32 == 0
            }
    }

    /// The bytes of one element of an `alloca`, or `None` if its type is scalable.
    pub fn allocated_size(self) -> Option<u64> {
        let ty = Type(unsafe { api::LLVMGetAllocatedType(self.expect(Opcode::Alloca)) });
        (!ty.is_scalable()).then(|| self.function().module().size_of(ty))
    }

    pub fn predicate(self) -> Predicate {
        Predicate::new(unsafe { api::LLVMGetICmpPredicate(self.expect(Opcode::ICmp)) })
    }

    /// Whether this is a `getelementptr` with constant indices. That is how the coroutine splitter
    /// addresses a field of the frame: through a structure type before LLVM 23, and then in bytes.
    pub fn is_field_address(self) -> bool {
        self.opcode() == Opcode::GetElementPtr
            && self.value().operands().skip(1).all(Value::is_constant)
    }

    /// For a `getelementptr` with a single index, that index and its stride in bytes.
    pub fn scaled_index(self) -> Option<(Value, u64)> {
        let stride = || self.function().module().size_of(self.indexed_type());
        (self.value().operand_count() == 2).then(|| (self.operand(1), stride()))
    }

    fn indexed_type(self) -> Type {
        Type(unsafe { api::LLVMGetGEPSourceElementType(self.expect(Opcode::GetElementPtr)) })
    }

    pub fn alignment(self) -> u32 {
        unsafe { api::LLVMGetAlignment(self.expect(Opcode::Alloca)) }
    }

    pub fn set_alignment(self, bytes: u32) {
        assert!(self.opcode() == Opcode::Alloca && bytes.is_power_of_two());
        unsafe { api::LLVMSetAlignment(self.raw_mut(), bytes) }
    }

    /// Where the byte at `offset` of an `extractvalue`'s operand is in its result, if it is there.
    pub fn extracted_part(self, offset: u64) -> Option<u64> {
        let start = unsafe { ffi::extracted_offset(self.expect(Opcode::ExtractValue).cast()) };
        let size = (!self.ty().is_scalable())
            .then(|| self.function().module().stored_size_of(self.ty()))?;
        offset.checked_sub(start).filter(|&within| within < size)
    }

    /// A switch's values, each with the block that it leads to.
    pub fn cases(self) -> Vec<(Value, Block)> {
        let values = unsafe { ffi::case_values(self.expect(Opcode::Switch).cast()) };
        let values = values.into_iter().map(|case| Value::new(case.value.cast()));
        values.zip(self.block().successors().skip(1)).collect()
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        (0..unsafe { api::LLVMCountIncoming(self.expect(Opcode::Phi)) })
            .map(move |index| (self.operand(index), self.incoming_block(index)))
    }

    pub fn incoming_block(self, index: u32) -> Block {
        assert!(index < self.value().operand_count());
        Block::new(unsafe { api::LLVMGetIncomingBlock(self.expect(Opcode::Phi), index) })
    }

    pub(crate) fn has_incoming_block(self, block: Block) -> bool {
        let phi = self.expect(Opcode::Phi);
        let mut indices = 0..unsafe { api::LLVMCountIncoming(phi) };
        indices.any(|index| unsafe { api::LLVMGetIncomingBlock(phi, index) } == block.raw())
    }

    pub fn add_incoming(self, value: Value, from: Block) {
        assert!(self.opcode() == Opcode::Phi && value.ty() == self.ty());
        unsafe { api::LLVMAddIncoming(self.raw_mut(), &mut value.raw(), &mut from.raw(), 1) }
    }

    /// Where this terminator unwinds to. `None` if it unwinds to the caller or does not unwind.
    pub fn unwind_destination(self) -> Option<Block> {
        let unwinds =
            matches!(self.opcode(), Opcode::Invoke | Opcode::CatchSwitch | Opcode::CleanupRet);
        unwinds
            .then(|| non_null(unsafe { api::LLVMGetUnwindDest(self.raw()) }))
            .flatten()
            .map(Block::new)
    }

    /// Whether this `landingpad` is entered even if none of its clauses applies.
    pub fn is_cleanup(self) -> bool {
        unsafe { api::LLVMIsCleanup(self.expect(Opcode::LandingPad)) != 0 }
    }

    pub fn is_funclet_pad(self) -> bool {
        matches!(self.opcode(), Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad)
    }

    /// The `catchswitch` of a `catchpad`, or else the funclet that this pad is nested in.
    pub fn parent_pad(self) -> Option<Instruction> {
        assert!(self.is_funclet_pad());
        Value::new(unsafe { ffi::parent_pad(self.raw().cast()) }.cast()).as_instruction()
    }

    /// Takes a `catchswitch` or `cleanuppad` out of the funclet that it is nested in.
    pub fn leave_parent_pad(self) {
        assert!(self.opcode() != Opcode::CatchPad);
        let parent = self.parent_pad().expect("the pad is nested").value();
        let index = self.value().operands().position(|operand| operand == parent);
        self.set_operand(index.expect("the parent is an operand") as u32, parent.ty().zero());
    }

    #[track_caller]
    pub(crate) fn expect(self, opcode: Opcode) -> LLVMValueRef {
        assert_eq!(self.opcode(), opcode);
        self.raw()
    }
}
