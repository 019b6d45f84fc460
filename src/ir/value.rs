//! Any value. inkwell's enums panic on tokens, labels and metadata, so this holds the raw pointer.

use std::iter::successors;

use super::bindings::sys::{LLVMLinkage, LLVMValueKind};
use super::bindings::{LLVMValueRef, api, non_null, read_text};
use super::{Function, Instruction, Type};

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

    pub(crate) fn as_function(self) -> Option<Function> {
        Function::new(unsafe { api::LLVMIsAFunction(self.0) })
    }

    pub(crate) fn is_constant(self) -> bool {
        unsafe { api::LLVMIsConstant(self.0) != 0 }
    }

    pub(crate) fn is_null(self) -> bool {
        unsafe { api::LLVMIsNull(self.0) != 0 }
    }

    pub(crate) fn is_inline_asm(self) -> bool {
        self.kind() == LLVMValueKind::LLVMInlineAsmValueKind
    }

    pub(crate) fn is_asm_that_unwinds(self) -> bool {
        self.is_inline_asm() && unsafe { api::LLVMGetInlineAsmCanUnwind(self.0) != 0 }
    }

    pub(crate) fn is_block_address(self) -> bool {
        self.kind() == LLVMValueKind::LLVMBlockAddressValueKind
    }

    /// The type of what a function, variable or alias names. `None` for other values.
    pub(crate) fn global_type(self) -> Option<Type> {
        self.as_global().map(|global| Type(unsafe { api::LLVMGlobalGetValueType(global) }))
    }

    /// Whether this is a global that other files cannot see.
    pub(crate) fn has_local_linkage(self) -> bool {
        self.as_global().is_some_and(|global| {
            let linkage = unsafe { api::LLVMGetLinkage(global) };
            matches!(linkage, LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
        })
    }

    /// The operands of an instruction or a constant. Other values have none.
    pub(crate) fn operands(self) -> impl Iterator<Item = Value> {
        let user = non_null(unsafe { api::LLVMIsAUser(self.0) });
        let count = user.map_or(0, |user| unsafe { api::LLVMGetNumOperands(user) } as u32);
        (0..count).map(move |index| Value(unsafe { api::LLVMGetOperand(self.0, index) }))
    }

    /// The elements of a constant array. Other values have none.
    pub(crate) fn elements(self) -> Vec<Value> {
        let element = |index| non_null(unsafe { api::LLVMGetAggregateElement(self.0, index) });
        if self.is_constant() { (0..).map_while(element).map(Value).collect() } else { Vec::new() }
    }

    /// One user per use, in no meaningful order.
    pub(crate) fn users(self) -> Vec<Value> {
        let first = non_null(unsafe { api::LLVMGetFirstUse(self.0) });
        successors(first, |&used| non_null(unsafe { api::LLVMGetNextUse(used) }))
            .map(|used| Value(unsafe { api::LLVMGetUser(used) }))
            .collect()
    }

    pub(crate) fn is_used(self) -> bool {
        !unsafe { api::LLVMGetFirstUse(self.0) }.is_null()
    }

    pub(crate) fn replace_uses_with(self, new: Value) {
        assert!(self.ty() == new.ty(), "a {} cannot replace a {}", new.ty(), self.ty());
        unsafe { api::LLVMReplaceAllUsesWith(self.0, new.0) }
    }

    fn as_global(self) -> Option<LLVMValueRef> {
        non_null(unsafe { api::LLVMIsAGlobalValue(self.0) })
    }

    fn kind(self) -> LLVMValueKind {
        unsafe { api::LLVMGetValueKind(self.0) }
    }
}
