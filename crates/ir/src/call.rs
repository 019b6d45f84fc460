//! Calls and invokes.

use std::collections::HashSet;

use crate::attribute::{self, Attribute, AttributeKind, Position};
use crate::bindings::sys::LLVMTailCallKind;
use crate::bindings::{LLVMValueRef, api, non_null};
use crate::ffi;
use crate::handle::{Block, Call, Function, Instruction, Type, Value};
use crate::opcode::Opcode;

/// Calling conventions, by LLVM's numbers.
pub mod convention {
    pub const C: u32 = 0;
    pub const FAST: u32 = 8;
    pub const COLD: u32 = 9;
    pub const EMSCRIPTEN_INVOKE: u32 = 99;
}

impl Call {
    pub fn instruction(self) -> Instruction {
        self.0
    }

    pub fn value(self) -> Value {
        self.0.value()
    }

    pub fn block(self) -> Block {
        self.0.block()
    }

    /// The instruction after this one, which must not be an invoke.
    pub fn next(self) -> Instruction {
        self.0.next().expect("a call does not end a block")
    }

    pub fn callee(self) -> Value {
        Value::new(unsafe { api::LLVMGetCalledValue(self.raw()) })
    }

    pub fn set_callee(self, callee: Value) {
        self.0.set_operand(unsafe { api::LLVMGetNumOperands(self.raw()) } as u32 - 1, callee);
    }

    pub fn called_function(self) -> Option<Function> {
        self.callee().as_function()
    }

    /// The functions that its `!callees` lists, if it has one.
    pub fn listed_callees(self) -> Option<Vec<Value>> {
        let kind = self.0.function().module().context().get_kind_id("callees");
        // SAFETY: the list has room for the node's operands.
        unsafe {
            let node = non_null(api::LLVMGetMetadata(self.raw(), kind))?;
            let mut raw = vec![std::ptr::null_mut(); api::LLVMGetMDNodeNumOperands(node) as usize];
            api::LLVMGetMDNodeOperands(node, raw.as_mut_ptr());
            // The operand for a function that has been erased is null.
            raw.into_iter().map(|callee| non_null(callee).map(Value::new)).collect()
        }
    }

    /// Whether this calls the intrinsic `name`, or one that extends it, as overloads do.
    pub fn is_intrinsic(self, name: &str) -> bool {
        self.called_function()
            .is_some_and(|callee| callee.is_intrinsic() && callee.name().starts_with(name))
    }

    /// The object whose lifetime this call starts or ends, if it does.
    pub fn marked_object(self) -> Option<Value> {
        self.is_intrinsic("llvm.lifetime.").then(|| self.arguments().pop()).flatten()
    }

    /// The type that the call gives its callee, which the callee may not have.
    pub fn function_type(self) -> Type {
        Type(unsafe { api::LLVMGetCalledFunctionType(self.raw()) })
    }

    pub fn arguments(self) -> Vec<Value> {
        let count = unsafe { api::LLVMGetNumArgOperands(self.raw()) };
        self.value().operands().take(count as usize).collect()
    }

    pub fn convention(self) -> u32 {
        unsafe { api::LLVMGetInstructionCallConv(self.raw()) }
    }

    pub fn set_convention(self, convention: u32) {
        unsafe { api::LLVMSetInstructionCallConv(self.raw_mut(), convention) }
    }

    pub fn is_must_tail(self) -> bool {
        self.0.opcode() == Opcode::Call
            && matches!(
                unsafe { api::LLVMGetTailCallKind(self.raw()) },
                LLVMTailCallKind::LLVMTailCallKindMustTail
            )
    }

    pub fn has_operand_bundles(self) -> bool {
        unsafe { api::LLVMGetNumOperandBundles(self.raw()) != 0 }
    }

    /// The `catchpad` or `cleanuppad` that this call runs in.
    pub fn funclet(self) -> Option<Instruction> {
        let token = non_null(unsafe { ffi::funclet_of(self.raw().cast()) })?;
        Value::new(token.cast()).as_instruction()
    }

    /// Where an invoke goes when the callee throws.
    pub fn handler(self) -> Option<Block> {
        self.0.unwind_destination()
    }

    /// Where an invoke goes when the callee returns.
    pub fn normal_destination(self) -> Option<Block> {
        self.handler().map(|_| Block::new(unsafe { api::LLVMGetNormalDest(self.raw()) }))
    }

    /// Turns an invoke into a call and a branch. A call stays as it is.
    pub fn without_handler(self) -> Call {
        let Some(handler) = self.handler() else { return self };
        handler.expect_phi_entries(self.block());
        let call = unsafe { ffi::invoke_to_call(self.raw_mut().cast()) };
        Call(Instruction::new(call.cast()).expect("LLVM made a call"))
    }

    /// Inserts an equivalent call before this invoke, to take over from it. The caller must then
    /// replace the invoke with a branch to both destinations, so that their phis stay as they are.
    pub fn hand_over_to_call(self) -> Call {
        assert!(self.handler().is_some());
        let call = unsafe { ffi::call_before_invoke(self.raw_mut().cast()) };
        Call(Instruction::new(call.cast()).expect("LLVM made a call"))
    }

    /// Turns a call into an invoke, splitting its block. `pad` must have no phis.
    pub fn add_handler(self, pad: Block) {
        assert!(self.handler().is_none() && pad.phis().next().is_none());
        unsafe { ffi::call_to_invoke(self.raw_mut().cast(), pad.raw().cast()) }
    }

    /// Adds a copy of this call, to run in its place when the callee turns out to be `callee`.
    pub fn copy_for(self, callee: Value) -> Call {
        assert!(callee.ty() == self.callee().ty());
        let copy = unsafe { ffi::version_call(self.raw_mut().cast(), callee.raw().cast()) };
        Call(Instruction::new(copy.cast()).expect("LLVM made a call"))
    }

    /// Replaces this call by one that is in no funclet.
    pub fn leave_funclet(self) {
        assert!(self.funclet().is_some());
        unsafe { ffi::drop_funclet(self.raw_mut().cast()) }
    }

    /// Whether the call or its callee has the attribute.
    pub fn has_flag(self, name: &str) -> bool {
        self.attribute(Position::Function, name).is_some()
            || self.called_function().is_some_and(|callee| callee.has_flag(name))
    }

    pub fn add_flag(self, name: &str) {
        self.add_attribute(Position::Function, Attribute::flag(self.0.function().module(), name));
    }

    /// Replaces each call in `old` with the result of the last of `definitions` that runs before
    /// its block, and adds phis where paths differ. Definitions in the same block must be listed in
    /// order.
    pub fn replace_with_reaching(old: &[Self], definitions: &[Self]) {
        let raw = |calls: &[Self]| -> Vec<*mut ffi::Value> {
            calls.iter().map(|call| call.raw_mut().cast()).collect()
        };
        if let Some(ty) = old.first().map(|call| call.value().ty()) {
            assert!(old.iter().chain(definitions).all(|call| call.value().ty() == ty));
            let mut erased: HashSet<Self> = HashSet::new();
            assert!(
                old.iter().all(|&call| erased.insert(call))
                    && !definitions.iter().any(|call| erased.contains(call)),
                "a call that will be erased is listed twice"
            );
            unsafe { ffi::replace_with_reaching(&raw(old), &raw(definitions)) }
        }
    }

    /// Whether `add_tag` was called on this call, or on one that it is a copy of.
    pub fn has_tag(self, name: &str) -> bool {
        let index = attribute::index(Position::Function);
        let (key, length) = (name.as_ptr().cast(), name.len() as u32);
        !unsafe { api::LLVMGetCallSiteStringAttribute(self.raw(), index, key, length) }.is_null()
    }

    pub fn add_tag(self, name: &str) {
        let tag = Attribute::text(self.0.function().module(), name, "");
        self.add_attribute(Position::Function, tag);
    }

    /// Removes the attribute from the call, though not from its callee.
    pub fn remove_flag(self, name: &str) {
        self.remove_attribute(Position::Function, AttributeKind(attribute::kind(name)));
    }

    pub fn remove_attribute(self, position: Position, kind: AttributeKind) {
        let index = attribute::index(position);
        unsafe { api::LLVMRemoveCallSiteEnumAttribute(self.raw_mut(), index, kind.0) }
    }

    pub fn attribute(self, position: Position, name: &str) -> Option<Attribute> {
        let (index, kind) = (attribute::index(position), attribute::kind(name));
        Attribute::new(unsafe { api::LLVMGetCallSiteEnumAttribute(self.raw(), index, kind) })
    }

    /// Like [`Self::attribute`], but falls back on the callee's, as the backend does.
    pub fn abi_attribute(self, position: Position, name: &str) -> Option<Attribute> {
        self.attribute(position, name).or_else(|| {
            let callee = self.called_function().filter(|f| f.ty() == self.function_type())?;
            let (index, kind) = (attribute::index(position), attribute::kind(name));
            Attribute::new(unsafe { api::LLVMGetEnumAttributeAtIndex(callee.raw(), index, kind) })
        })
    }

    /// How many bytes the argument with this index is known to point to.
    pub fn dereferenceable_bytes(self, index: u32) -> Option<u64> {
        self.attribute(Position::Param(index), "dereferenceable").map(Attribute::number)
    }

    /// Whether it has a `byval` argument, which the backend copies to the caller's frame.
    pub fn copies_an_argument(self) -> bool {
        let mut parameters = (0..self.arguments().len() as u32).map(Position::Param);
        parameters.any(|position| self.abi_attribute(position, "byval").is_some())
    }

    pub fn add_attribute(self, position: Position, attribute: Attribute) {
        let index = attribute::index(position);
        unsafe { api::LLVMAddCallSiteAttribute(self.raw_mut(), index, attribute.0.as_mut_ptr()) }
    }

    /// Gives this call the attributes of `other`, whose arguments must have the same types.
    pub fn copy_attributes_from(self, other: Call) {
        let parameters = (0..other.arguments().len() as u32).map(Position::Param);
        for position in parameters.chain([Position::Return, Position::Function]) {
            let index = attribute::index(position);
            let count = unsafe { api::LLVMGetCallSiteAttributeCount(other.raw(), index) };
            let mut raw = vec![std::ptr::null_mut(); count as usize];
            unsafe { api::LLVMGetCallSiteAttributes(other.raw(), index, raw.as_mut_ptr()) };
            for attribute in raw.into_iter().filter_map(Attribute::new) {
                self.add_attribute(position, attribute);
            }
        }
    }

    /// Equal for two calls exactly when their attributes are.
    pub fn attributes_identity(self) -> usize {
        unsafe { ffi::attribute_list_identity(self.raw().cast()) }
    }

    pub fn writes_only_through_arguments(self) -> bool {
        unsafe { ffi::writes_only_through_arguments(self.raw().cast()) }
    }

    fn raw(self) -> LLVMValueRef {
        self.0.raw()
    }

    fn raw_mut(self) -> LLVMValueRef {
        self.0.raw_mut()
    }
}
