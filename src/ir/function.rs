//! Functions.

use std::collections::HashSet;
use std::iter::successors;

use super::attribute::{self, Attribute, AttributeKind, Position};
use super::bindings::inkwell::GlobalVisibility;
use super::bindings::inkwell::module::Linkage;
use super::bindings::inkwell::values::{AsValueRef, FunctionValue, UnnamedAddress};
use super::bindings::{LLVMValueRef, api, c_name, non_null};
use super::{Block, Builder, Call, Instruction, Module, Type, Value};
use crate::ffi;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Function(FunctionValue<'static>);

impl Function {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        unsafe { FunctionValue::new(raw) }.map(Self)
    }

    /// # Safety
    ///
    /// As for [`Module::new`].
    pub(crate) unsafe fn from_host(raw: *mut ffi::Function) -> Self {
        Self::new(raw.cast()).expect("the host passed a function")
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.as_value_ref()
    }

    pub(super) fn next(self) -> Option<Self> {
        self.0.get_next_function().map(Self)
    }

    pub(crate) fn value(self) -> Value {
        Value(self.raw())
    }

    pub(crate) fn name(self) -> String {
        self.value().name()
    }

    /// Names this function like `other`, whose name may be no text, and then `suffix`. Debug info
    /// gets the new name too.
    pub(crate) fn name_after(self, other: Function, suffix: &str) {
        let mut length = 0;
        // SAFETY: the name has that length, and is copied before it can change.
        let start = unsafe { api::LLVMGetValueName2(other.raw(), &mut length) };
        let name = [unsafe { std::slice::from_raw_parts(start.cast(), length) }, suffix.as_bytes()]
            .concat();
        unsafe {
            api::LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len());
            ffi::rename_subprogram(self.raw().cast());
        }
    }

    pub(crate) fn ty(self) -> Type {
        self.value().global_type().expect("a function is a global")
    }

    pub(crate) fn module(self) -> Module {
        Module(unsafe { api::LLVMGetGlobalParent(self.raw()) })
    }

    pub(crate) fn is_declaration(self) -> bool {
        self.0.as_global_value().is_declaration()
    }

    pub(crate) fn is_intrinsic(self) -> bool {
        self.0.get_intrinsic_id() != 0
    }

    pub(crate) fn is_unsplit_coroutine(self) -> bool {
        self.has_flag("presplitcoroutine")
    }

    /// Whether the body that we see is the one that will run, whatever else is linked or loaded.
    pub(crate) fn has_exact_definition(self) -> bool {
        self.has_final_definition() && unsafe { ffi::has_exact_definition(self.raw().cast()) }
    }

    /// The same, in a module that the linker has made of the definitions that it chose.
    pub(crate) fn has_final_definition(self) -> bool {
        let is_emitted = !self.is_declaration() && !self.is_only_for_inlining();
        // One that is still weak may be the object of `--wrap`.
        is_emitted && !self.is_interposable() && !unsafe { ffi::is_preemptible(self.raw().cast()) }
    }

    /// Whether the linker may choose a body that means something else.
    pub(crate) fn is_interposable(self) -> bool {
        unsafe { ffi::is_interposable(self.raw().cast()) }
    }

    /// Whether this body is not emitted, so that a call of it needs one from elsewhere.
    pub(crate) fn is_only_for_inlining(self) -> bool {
        self.0.get_linkage() == Linkage::AvailableExternally
    }

    /// Whether its attributes say that the host of a Wasm module supplies it.
    pub(crate) fn is_wasm_import(self) -> bool {
        ["wasm-import-name", "wasm-import-module"]
            .iter()
            .any(|key| self.text_attribute(key).is_some())
    }

    /// Whether LLVM knows its name as one of the C or C++ library's.
    pub(crate) fn is_library_function(self) -> bool {
        unsafe { ffi::is_library_function(self.raw().cast()) }
    }

    pub(crate) fn writes_only_through_arguments(self) -> bool {
        unsafe { ffi::writes_only_through_arguments(self.raw().cast()) }
    }

    /// Whether it has `local_unnamed_addr`, which only the optimiser gives.
    pub(super) fn has_inferred_address(self) -> bool {
        self.0.as_global_value().get_unnamed_address() == UnnamedAddress::Local
    }

    /// Hides this definition from the optimiser until the program is linked.
    pub(crate) fn make_replaceable(self) {
        self.0.set_linkage(Linkage::WeakAny);
        self.hide();
    }

    /// Keeps the linker from exporting it unasked.
    pub(crate) fn hide(self) {
        self.0.as_global_value().set_visibility(GlobalVisibility::Hidden);
    }

    /// Becomes the symbol that `other` was. That is left internal, with `suffix` on its name.
    pub(crate) fn take_symbol_of(self, other: Function, suffix: &str) {
        self.0.set_linkage(other.0.get_linkage());
        self.0.as_global_value().set_visibility(other.0.as_global_value().get_visibility());
        let name = other.name();
        other.value().set_name(&format!("{name}{suffix}"));
        other.make_internal();
        self.value().set_name(&name);
    }

    pub(crate) fn make_internal(self) {
        self.0.set_linkage(Linkage::Internal);
    }

    /// Has the linker keep one of the copies that files make of this definition.
    pub(crate) fn make_shared(self) {
        self.0.set_linkage(Linkage::LinkOnceODR);
        self.0.as_global_value().set_visibility(GlobalVisibility::Hidden);
    }

    /// Lets a program link without a definition of this declaration.
    pub(crate) fn make_weak(self) {
        self.0.set_linkage(Linkage::ExternalWeak);
    }

    pub(crate) fn convention(self) -> u32 {
        self.0.get_call_conventions()
    }

    pub(crate) fn set_convention(self, convention: u32) {
        self.0.set_call_conventions(convention);
    }

    pub(crate) fn personality(self) -> Option<Value> {
        let present = self.0.has_personality_function();
        present.then(|| Value(unsafe { api::LLVMGetPersonalityFn(self.raw()) }))
    }

    pub(crate) fn set_personality(self, personality: Value) {
        assert!(personality.is_constant());
        unsafe { api::LLVMSetPersonalityFn(self.raw(), personality.0) }
    }

    pub(crate) fn parameters(self) -> impl Iterator<Item = Value> {
        (0..self.0.count_params())
            .map(move |index| Value(unsafe { api::LLVMGetParam(self.raw(), index) }))
    }

    pub(crate) fn entry(self) -> Block {
        self.blocks().next().expect("only a definition has an entry")
    }

    /// A new object in the function's frame.
    pub(crate) fn allocate(self, ty: Type, name: &str) -> Instruction {
        Builder::at_start(self.entry()).alloca(ty, self.module().int(32).constant(1), name)
    }

    /// Gathers the static `alloca`s at the start, where no split of the entry block moves them out
    /// of it. Returns what follows them.
    pub(crate) fn hoist_allocas(self) -> Instruction {
        let mut rest = self.entry().instructions().skip_while(|first| first.is_static_alloca());
        let first = rest.next().expect("a block has a terminator");
        let late: Vec<Instruction> = rest.filter(|late| late.is_static_alloca()).collect();
        late.into_iter().for_each(|alloca| alloca.move_before(first));
        first
    }

    pub(crate) fn blocks(self) -> impl Iterator<Item = Block> {
        let first = non_null(unsafe { api::LLVMGetFirstBasicBlock(self.raw()) });
        successors(first, |&block| non_null(unsafe { api::LLVMGetNextBasicBlock(block) }))
            .map(Block)
    }

    pub(crate) fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(Block::instructions)
    }

    pub(crate) fn calls(self) -> impl Iterator<Item = Call> {
        self.instructions().filter_map(Instruction::as_call)
    }

    pub(crate) fn pads(self) -> impl Iterator<Item = Instruction> {
        self.blocks().filter_map(Block::pad)
    }

    /// The direct calls of this function, in no meaningful order.
    pub(crate) fn call_sites(self) -> impl Iterator<Item = Call> {
        let mut seen: HashSet<Value> = HashSet::new();
        let users = self.value().users().into_iter().filter(move |&user| seen.insert(user));
        let calls = users.filter_map(Value::as_call);
        calls.filter(move |call| call.callee() == self.value())
    }

    /// Whether it has a use other than as a callee or a personality.
    pub(crate) fn has_address_taken(self) -> bool {
        let uses = self.value().users().into_iter().filter(|user| user.as_function().is_none());
        uses.count() > self.call_sites().count()
    }

    /// Joins each block that is `chosen` to its predecessor, if they have only each other.
    pub(crate) fn merge_blocks(self, chosen: impl Fn(Block) -> bool) {
        for block in self.blocks().filter(|&block| chosen(block)).collect::<Vec<Block>>() {
            unsafe { ffi::merge_into_predecessor(block.0.cast()) }
        }
    }

    pub(crate) fn append_block(self, name: &str) -> Block {
        let context = self.module().raw_context();
        Block(unsafe {
            api::LLVMAppendBasicBlockInContext(context, self.raw(), c_name(name).as_ptr())
        })
    }

    pub(crate) fn remove_unreachable_blocks(self) {
        unsafe { ffi::remove_unreachable_blocks(self.raw().cast()) }
    }

    /// Forgets constants that mention this function but that nothing uses.
    pub(crate) fn remove_dead_constant_users(self) {
        unsafe { ffi::remove_dead_constant_users(self.raw().cast()) }
    }

    pub(crate) fn erase(self) {
        assert!(!self.value().is_used(), "`{}` is still used", self.name());
        unsafe { self.0.delete() }
    }

    pub(super) fn attribute(self, name: &str) -> Option<Attribute> {
        self.0.get_enum_attribute(Position::Function, attribute::kind(name)).map(Attribute)
    }

    pub(super) fn add_attribute(self, attribute: Attribute) {
        self.0.add_attribute(Position::Function, attribute.0);
    }

    /// Gives this function the attributes of `other`, which must have the same type.
    pub(crate) fn copy_attributes_from(self, other: Function) {
        let parameters = (0..other.0.count_params()).map(Position::Param);
        for position in parameters.chain([Position::Return, Position::Function]) {
            other
                .0
                .attributes(position)
                .into_iter()
                .for_each(|a| self.0.add_attribute(position, a));
        }
    }

    pub(crate) fn has_flag(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    pub(crate) fn add_flag(self, name: &str) {
        self.add_attribute(Attribute::flag(self.module(), name));
    }

    pub(crate) fn remove_flag(self, name: &str) {
        self.0.remove_enum_attribute(Position::Function, attribute::kind(name));
    }

    pub(super) fn has_attribute(self, position: Position, kind: AttributeKind) -> bool {
        self.0.get_enum_attribute(position, kind.0).is_some()
    }

    pub(crate) fn remove_attribute(self, position: Position, kind: AttributeKind) {
        self.0.remove_enum_attribute(position, kind.0);
    }

    pub(crate) fn text_attribute(self, key: &str) -> Option<String> {
        let attribute = self.0.get_string_attribute(Position::Function, key)?;
        Some(attribute.get_string_value().to_string_lossy().into_owned())
    }

    pub(crate) fn set_text_attribute(self, key: &str, value: &str) {
        self.add_attribute(Attribute::text(self.module(), key, value));
    }

    pub(crate) fn remove_text_attribute(self, key: &str) {
        self.0.remove_string_attribute(Position::Function, key);
    }

    pub(crate) fn forbid_inlining(self) {
        self.remove_flag("alwaysinline");
        self.add_flag("noinline");
    }

    /// Adds an internal function for the same processor as this one. The backend unites the
    /// features of all functions, and a function without any would bring in the defaults.
    pub(crate) fn add_helper(self, name: &str, ty: Type) -> Function {
        let helper = self.module().add_function(name, ty);
        helper.make_internal();
        for key in ["target-cpu", "target-features"] {
            if let Some(value) = self.text_attribute(key) {
                helper.set_text_attribute(key, &value);
            }
        }
        helper
    }
}
