//! Any value. inkwell's enums panic on tokens, labels and metadata, so this holds the raw pointer.

use std::collections::HashSet;
use std::iter::successors;

use super::bindings::{LLVMValueRef, api, non_null, read_text};
use super::{Call, Function, Instruction, Module, Type, TypeKind};
use crate::ffi;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Value(pub(super) LLVMValueRef);

impl Value {
    pub(crate) fn ty(self) -> Type {
        Type(unsafe { api::LLVMTypeOf(self.0) })
    }

    pub(crate) fn name(self) -> String {
        unsafe { read_text(|length| api::LLVMGetValueName2(self.0, length)) }
    }

    pub(crate) fn set_name(self, name: &str) {
        unsafe { api::LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub(crate) fn as_instruction(self) -> Option<Instruction> {
        Instruction::new(unsafe { api::LLVMIsAInstruction(self.0) })
    }

    pub(crate) fn as_call(self) -> Option<Call> {
        self.as_instruction()?.as_call()
    }

    pub(crate) fn is_alloca(self) -> bool {
        !unsafe { api::LLVMIsAAllocaInst(self.0) }.is_null()
    }

    pub(crate) fn is_static_alloca(self) -> bool {
        self.as_instruction().is_some_and(Instruction::is_static_alloca)
    }

    pub(crate) fn as_function(self) -> Option<Function> {
        Function::new(unsafe { api::LLVMIsAFunction(self.0) })
    }

    pub(crate) fn is_constant(self) -> bool {
        unsafe { api::LLVMIsConstant(self.0) != 0 }
    }

    /// The value of an integer constant of at most 64 bits.
    pub(crate) fn as_number(self) -> Option<u64> {
        let integer = non_null(unsafe { api::LLVMIsAConstantInt(self.0) })?;
        let fits = matches!(self.ty().kind(), TypeKind::Integer { bits: ..=64 });
        fits.then(|| unsafe { api::LLVMConstIntGetZExtValue(integer) })
    }

    pub(crate) fn is_null(self) -> bool {
        unsafe { api::LLVMIsNull(self.0) != 0 }
    }

    pub(crate) fn is_block_address(self) -> bool {
        !unsafe { api::LLVMIsABlockAddress(self.0) }.is_null()
    }

    /// The operands of an instruction or a constant. Other values have none.
    pub(crate) fn operands(self) -> impl Iterator<Item = Value> {
        let user = non_null(unsafe { api::LLVMIsAUser(self.0) });
        let count = user.map_or(0, |user| unsafe { api::LLVMGetNumOperands(user) } as u32);
        (0..count).map(move |index| Value(unsafe { api::LLVMGetOperand(self.0, index) }))
    }

    /// The elements of a constant array. Other values have none.
    pub(crate) fn elements(self) -> Vec<Value> {
        self.elements_up_to(usize::MAX)
    }

    pub(crate) fn elements_up_to(self, count: usize) -> Vec<Value> {
        let element = |index| non_null(unsafe { api::LLVMGetAggregateElement(self.0, index) });
        if self.is_constant() {
            (0..).map_while(element).take(count).map(Value).collect()
        } else {
            Vec::new()
        }
    }

    /// One user per use, in no meaningful order.
    pub(crate) fn users(self) -> Vec<Value> {
        self.each_user().collect()
    }

    /// The same, for a caller that edits nothing meanwhile.
    pub(crate) fn each_user(self) -> impl Iterator<Item = Value> {
        let first = non_null(unsafe { api::LLVMGetFirstUse(self.0) });
        successors(first, |&used| non_null(unsafe { api::LLVMGetNextUse(used) }))
            .map(|used| Value(unsafe { api::LLVMGetUser(used) }))
    }

    /// Each instruction that uses this value, with each operand at which it does.
    pub(crate) fn uses(self) -> Vec<(Instruction, u32)> {
        let mut seen: HashSet<Instruction> = HashSet::new();
        let users = self.users().into_iter().filter_map(Value::as_instruction);
        let operands_of = |user: Instruction| {
            user.operands().filter(|&(_, value)| value == self).map(move |(index, _)| (user, index))
        };
        users.filter(|&user| seen.insert(user)).flat_map(operands_of).collect()
    }

    /// The pointer that this one is a constant number of bytes past, and that number.
    pub(crate) fn base_and_offset(self, module: Module) -> (Value, i64) {
        if self.ty().kind() != TypeKind::Pointer {
            return (self, 0);
        }
        let mut offset = 0;
        let base = unsafe { ffi::strip_offsets(module.0.cast(), self.0.cast(), &mut offset) };
        (Value(base.cast()), offset)
    }

    /// The object that this pointer points into, or else the pointer that it was last derived from.
    pub(crate) fn underlying_object(self) -> Value {
        Value(unsafe { ffi::underlying_object(self.0.cast()) }.cast())
    }

    pub(crate) fn is_used(self) -> bool {
        !unsafe { api::LLVMGetFirstUse(self.0) }.is_null()
    }

    pub(crate) fn replace_uses_with(self, new: Value) {
        assert!(self.ty() == new.ty(), "a {} cannot replace a {}", new.ty(), self.ty());
        unsafe { api::LLVMReplaceAllUsesWith(self.0, new.0) }
    }
}
