//! What all values have: a type, a name, operands and uses.

use std::collections::HashSet;

use crate::bindings::{api, non_null, read_text};
use crate::edits::Checkpoint;
use crate::ffi;
use crate::handle::{Call, Function, Instruction, Module, Type, Value};
use crate::ty::TypeKind;

impl Value {
    pub fn ty(self) -> Type {
        Type(unsafe { api::LLVMTypeOf(self.raw()) })
    }

    pub fn name(self) -> String {
        unsafe { read_text(|length| api::LLVMGetValueName2(self.raw(), length)) }
    }

    pub fn set_name(self, name: &str) {
        assert!(name.is_empty() || self.ty().kind() != TypeKind::Void);
        unsafe { api::LLVMSetValueName2(self.raw_mut(), name.as_ptr().cast(), name.len()) }
    }

    pub fn as_instruction(self) -> Option<Instruction> {
        Instruction::new(unsafe { api::LLVMIsAInstruction(self.raw()) })
    }

    pub fn as_call(self) -> Option<Call> {
        self.as_instruction()?.as_call()
    }

    pub fn is_alloca(self) -> bool {
        !unsafe { api::LLVMIsAAllocaInst(self.raw()) }.is_null()
    }

    pub fn is_static_alloca(self) -> bool {
        self.as_instruction().is_some_and(Instruction::is_static_alloca)
    }

    pub fn as_function(self) -> Option<Function> {
        Function::new(unsafe { api::LLVMIsAFunction(self.raw()) })
    }

    pub fn is_constant(self) -> bool {
        unsafe { api::LLVMIsConstant(self.raw()) != 0 }
    }

    /// The value of an integer constant of at most 64 bits.
    pub fn as_number(self) -> Option<u64> {
        let integer = non_null(unsafe { api::LLVMIsAConstantInt(self.raw()) })?;
        let fits = matches!(self.ty().kind(), TypeKind::Integer { bits: ..=64 });
        fits.then(|| unsafe { api::LLVMConstIntGetZExtValue(integer) })
    }

    /// The bits of a constant that is an integer, a `float`, a `double` or a null pointer.
    pub fn as_bits(self) -> Option<u64> {
        let Some(real) = non_null(unsafe { api::LLVMIsAConstantFP(self.raw()) }) else {
            return self.as_number().or(self.is_null().then_some(0));
        };
        let number = unsafe { api::LLVMConstRealGetDouble(real, &mut 0) };
        match self.ty().ieee_bits()? {
            32 => Some((number as f32).to_bits().into()),
            _ => Some(number.to_bits()),
        }
    }

    pub fn is_null(self) -> bool {
        unsafe { api::LLVMIsNull(self.raw()) != 0 }
    }

    pub fn is_block_address(self) -> bool {
        !unsafe { api::LLVMIsABlockAddress(self.raw()) }.is_null()
    }

    /// The operands of an instruction or a constant. Other values have none.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub(crate) fn operand_count(self) -> u32 {
        let user = non_null(unsafe { api::LLVMIsAUser(self.raw()) });
        user.map_or(0, |user| unsafe { api::LLVMGetNumOperands(user) } as u32)
    }

    pub(crate) fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count(), "there is no operand {index}");
        Value::new(unsafe { api::LLVMGetOperand(self.raw(), index) })
    }

    /// The elements of a constant array, structure or vector. Other values have none.
    pub fn elements(self) -> impl Iterator<Item = Value> {
        let has_elements = self.is_constant() && self.ty().has_elements();
        let element = move |index: u32| {
            non_null(unsafe { api::LLVMGetAggregateElement(self.raw(), index) }).map(Value::new)
        };
        (0..if has_elements { u32::MAX } else { 0 }).map_while(element)
    }

    /// One user per use, in no meaningful order.
    pub fn users(self) -> Vec<Value> {
        self.each_user().collect()
    }

    /// Like [`Self::users`], but without copying the use list. An edit could free that list, so the
    /// iterator panics after one.
    pub fn each_user(self) -> impl Iterator<Item = Value> {
        let (start, mut next) = (Checkpoint::now(), unsafe { api::LLVMGetFirstUse(self.raw()) });
        std::iter::from_fn(move || {
            assert!(!start.was_edited_since(), "the IR was edited during a walk over its uses");
            let used = non_null(next)?;
            next = unsafe { api::LLVMGetNextUse(used) };
            Some(Value::new(unsafe { api::LLVMGetUser(used) }))
        })
    }

    /// Each instruction that uses this value, with each operand at which it does.
    pub fn uses(self) -> Vec<(Instruction, u32)> {
        let mut seen: HashSet<Instruction> = HashSet::new();
        let users = self.users().into_iter().filter_map(Value::as_instruction);
        let operands_of = |user: Instruction| {
            user.operands().filter(|&(_, value)| value == self).map(move |(index, _)| (user, index))
        };
        users.filter(|&user| seen.insert(user)).flat_map(operands_of).collect()
    }

    /// Strips constant offsets from this pointer, and returns the base and the total offset in
    /// bytes.
    pub fn base_and_offset(self, module: Module) -> (Value, i64) {
        if self.ty().kind() != TypeKind::Pointer {
            return (self, 0);
        }
        let mut offset = 0;
        let base =
            unsafe { ffi::strip_offsets(module.raw().cast(), self.raw().cast(), &mut offset) };
        (Value::new(base.cast()), offset)
    }

    /// The object that this pointer points into, or else the pointer that it was last derived from.
    pub fn underlying_object(self) -> Value {
        Value::new(unsafe { ffi::underlying_object(self.raw().cast()) }.cast())
    }

    pub fn is_used(self) -> bool {
        !unsafe { api::LLVMGetFirstUse(self.raw()) }.is_null()
    }

    /// LLVM casts a branch's operand to a block without checking, so the type alone is not enough.
    pub(crate) fn expect_replaceable_by(self, new: Value) {
        assert!(self.ty() == new.ty(), "a {} cannot replace a {}", new.ty(), self.ty());
        let is_block = |value: Value| unsafe { api::LLVMValueIsBasicBlock(value.raw()) != 0 };
        assert!(is_block(self) == is_block(new), "only a block can replace a block");
    }

    pub fn replace_uses_with(self, new: Value) {
        self.expect_replaceable_by(new);
        // A constant may be part of another, which can hold only constants.
        assert!(self != new && (new.is_constant() || !self.is_constant()));
        unsafe { api::LLVMReplaceAllUsesWith(self.raw_mut(), new.raw()) }
    }
}
