//! Functions.

use std::collections::HashSet;
use std::iter::successors;

use crate::attribute::{self, Attribute, AttributeKind, Position};
use crate::bindings::inkwell::GlobalVisibility;
use crate::bindings::inkwell::module::Linkage;
use crate::bindings::inkwell::values::{FunctionValue, UnnamedAddress};
use crate::bindings::{LLVMValueRef, api, c_name, non_null};
use crate::builder::Builder;
use crate::handle::{Block, Call, Function, Instruction, Module, Type, Value};
use crate::{edits, ffi};

impl Function {
    fn inkwell(self) -> FunctionValue<'static> {
        unsafe { FunctionValue::new(self.raw()) }.expect("a handle is not null")
    }

    fn inkwell_mut(self) -> FunctionValue<'static> {
        self.raw_mut();
        self.inkwell()
    }

    /// The pointer, for a call that reads the function's blocks.
    pub(crate) fn expect_body(self) -> LLVMValueRef {
        assert!(!self.is_declaration(), "`{}` has no body", self.name());
        self.raw()
    }

    pub(crate) fn next(self) -> Option<Self> {
        Self::new(unsafe { api::LLVMGetNextFunction(self.raw()) })
    }

    pub fn name(self) -> String {
        self.value().name()
    }

    /// Names this function with the name of `other`, which need not be UTF-8, plus `suffix`. Debug
    /// info gets the new name too.
    pub fn name_after(self, other: Function, suffix: &str) {
        let mut length = 0;
        // SAFETY: the name has that length, and is copied before it can change.
        let start = unsafe { api::LLVMGetValueName2(other.raw(), &mut length) };
        let name = [unsafe { std::slice::from_raw_parts(start.cast(), length) }, suffix.as_bytes()]
            .concat();
        unsafe {
            api::LLVMSetValueName2(self.raw_mut(), name.as_ptr().cast(), name.len());
            ffi::rename_subprogram(self.raw().cast());
        }
    }

    pub fn ty(self) -> Type {
        self.value().global_type().expect("a function is a global")
    }

    pub fn module(self) -> Module {
        Module(unsafe { api::LLVMGetGlobalParent(self.raw()) })
    }

    pub fn is_declaration(self) -> bool {
        self.inkwell().as_global_value().is_declaration()
    }

    pub fn is_intrinsic(self) -> bool {
        self.inkwell().get_intrinsic_id() != 0
    }

    pub fn is_unsplit_coroutine(self) -> bool {
        self.has_flag("presplitcoroutine")
    }

    /// The call of `llvm.coro.begin`, which returns the address of a coroutine's frame.
    pub fn coroutine_frame(self) -> Option<Instruction> {
        self.calls().find(|call| call.is_intrinsic("llvm.coro.begin")).map(Call::instruction)
    }

    /// Whether the body that we see is the one that will run, whatever else is linked or loaded.
    pub fn has_exact_definition(self) -> bool {
        self.has_final_definition() && unsafe { ffi::has_exact_definition(self.raw().cast()) }
    }

    /// Like [`Self::has_exact_definition`], for an LTO module in which the linker has already
    /// chosen among the definitions.
    pub fn has_final_definition(self) -> bool {
        let is_emitted = !self.is_declaration() && !self.is_only_for_inlining();
        // A definition that is still weak may be the target of `--wrap`.
        is_emitted && !self.is_interposable() && !unsafe { ffi::is_preemptible(self.raw().cast()) }
    }

    /// Whether the linker may replace this body with one that behaves differently.
    pub fn is_interposable(self) -> bool {
        unsafe { ffi::is_interposable(self.raw().cast()) }
    }

    /// Whether it is `available_externally`: the body is not emitted, so a call needs a definition
    /// from elsewhere.
    pub fn is_only_for_inlining(self) -> bool {
        self.inkwell().get_linkage() == Linkage::AvailableExternally
    }

    /// Whether its attributes say that the host of a Wasm module supplies it.
    pub fn is_wasm_import(self) -> bool {
        ["wasm-import-name", "wasm-import-module"]
            .iter()
            .any(|key| self.text_attribute(key).is_some())
    }

    /// Whether LLVM knows its name as one of the C or C++ library's.
    pub fn is_library_function(self) -> bool {
        unsafe { ffi::is_library_function(self.raw().cast()) }
    }

    pub fn writes_only_through_arguments(self) -> bool {
        unsafe { ffi::writes_only_through_arguments(self.raw().cast()) }
    }

    /// Whether it has `local_unnamed_addr`, which only the optimiser gives.
    pub(crate) fn has_inferred_address(self) -> bool {
        self.inkwell().as_global_value().get_unnamed_address() == UnnamedAddress::Local
    }

    /// Makes this definition weak and hidden, so that the optimiser cannot rely on its body until
    /// the program is linked.
    pub fn make_replaceable(self) {
        self.inkwell_mut().set_linkage(Linkage::WeakAny);
        self.hide();
    }

    /// Gives it hidden visibility, so that the linker does not export it by default.
    pub fn hide(self) {
        assert!(!self.value().has_local_linkage(), "a local function has no visibility");
        self.inkwell_mut().as_global_value().set_visibility(GlobalVisibility::Hidden);
    }

    /// Takes over the name, linkage and visibility of `other`, which becomes internal and gets
    /// `suffix` added to its name.
    pub fn take_symbol_of(self, other: Function, suffix: &str) {
        self.inkwell_mut().set_linkage(other.inkwell().get_linkage());
        self.inkwell_mut()
            .as_global_value()
            .set_visibility(other.inkwell().as_global_value().get_visibility());
        let name = other.name();
        other.value().set_name(&format!("{name}{suffix}"));
        other.make_internal();
        self.value().set_name(&name);
    }

    pub fn make_internal(self) {
        self.inkwell_mut().set_linkage(Linkage::Internal);
    }

    /// Makes it `linkonce_odr` and hidden, so that the linker keeps one copy of it.
    pub fn make_shared(self) {
        self.inkwell_mut().set_linkage(Linkage::LinkOnceODR);
        self.inkwell_mut().as_global_value().set_visibility(GlobalVisibility::Hidden);
    }

    /// Lets a program link without a definition of this declaration.
    pub fn make_weak(self) {
        self.inkwell_mut().set_linkage(Linkage::ExternalWeak);
    }

    pub fn convention(self) -> u32 {
        self.inkwell().get_call_conventions()
    }

    pub fn set_convention(self, convention: u32) {
        self.inkwell_mut().set_call_conventions(convention);
    }

    pub fn personality(self) -> Option<Value> {
        let present = self.inkwell().has_personality_function();
        present.then(|| Value::new(unsafe { api::LLVMGetPersonalityFn(self.raw()) }))
    }

    pub fn set_personality(self, personality: Value) {
        assert!(personality.is_constant());
        unsafe { api::LLVMSetPersonalityFn(self.raw_mut(), personality.raw()) }
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..self.inkwell().count_params())
            .map(move |index| Value::new(unsafe { api::LLVMGetParam(self.raw(), index) }))
    }

    pub fn entry(self) -> Block {
        self.blocks().next().expect("only a definition has an entry")
    }

    /// Adds a static `alloca` to the entry block.
    pub fn allocate(self, ty: Type, name: &str) -> Instruction {
        Builder::at_start(self.entry()).alloca(ty, self.module().int(32).constant(1), name)
    }

    /// Moves the static `alloca`s to the start of the entry block, so that splitting the block
    /// cannot move them out of it. Returns the instruction that follows them.
    pub fn hoist_allocas(self) -> Instruction {
        let mut rest = self.entry().instructions().skip_while(|first| first.is_static_alloca());
        let first = rest.next().expect("a block has a terminator");
        let late: Vec<Instruction> = rest.filter(|late| late.is_static_alloca()).collect();
        late.into_iter().for_each(|alloca| alloca.move_before(first));
        first
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        let first = non_null(unsafe { api::LLVMGetFirstBasicBlock(self.raw()) });
        successors(first.map(Block::new), |block| {
            non_null(unsafe { api::LLVMGetNextBasicBlock(block.raw()) }).map(Block::new)
        })
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn calls(self) -> impl Iterator<Item = Call> {
        self.instructions().filter_map(Instruction::as_call)
    }

    pub fn pads(self) -> impl Iterator<Item = Instruction> {
        self.blocks().filter_map(Block::pad)
    }

    /// The direct calls of this function, in no meaningful order.
    pub fn call_sites(self) -> impl Iterator<Item = Call> {
        let mut seen: HashSet<Value> = HashSet::new();
        let users = self.value().users().into_iter().filter(move |&user| seen.insert(user));
        let calls = users.filter_map(Value::as_call);
        calls.filter(move |call| call.callee() == self.value())
    }

    /// Whether it has a use other than as a callee or a personality.
    pub fn has_address_taken(self) -> bool {
        let uses = self.value().users().into_iter().filter(|user| user.as_function().is_none());
        uses.count() > self.call_sites().count()
    }

    /// Merges each `chosen` block into its predecessor, if it has only one and is that block's only
    /// successor.
    pub fn merge_blocks(self, chosen: impl Fn(Block) -> bool) {
        for block in self.blocks().filter(|&block| chosen(block)).collect::<Vec<Block>>() {
            unsafe { ffi::merge_into_predecessor(block.raw_mut().cast()) }
        }
    }

    pub fn append_block(self, name: &str) -> Block {
        let context = self.module().raw_context();
        Block::new(unsafe {
            api::LLVMAppendBasicBlockInContext(context, self.raw_mut(), c_name(name).as_ptr())
        })
    }

    pub fn remove_unreachable_blocks(self) {
        if unsafe { ffi::remove_unreachable_blocks(self.expect_body().cast()) } {
            edits::count();
        }
    }

    /// Destroys the unused constants that refer to this function.
    pub fn remove_dead_constant_users(self) {
        if self.value().each_user().any(Value::is_constant) {
            unsafe { ffi::remove_dead_constant_users(self.raw_mut().cast()) }
        }
    }

    pub fn erase(self) {
        assert!(!self.value().is_used(), "`{}` is still used", self.name());
        unsafe { self.inkwell_mut().delete() }
    }

    pub(crate) fn attribute(self, name: &str) -> Option<Attribute> {
        self.inkwell().get_enum_attribute(Position::Function, attribute::kind(name)).map(Attribute)
    }

    pub(crate) fn add_attribute(self, attribute: Attribute) {
        self.inkwell_mut().add_attribute(Position::Function, attribute.0);
    }

    /// Gives this function the attributes of `other`, which must have the same type.
    pub fn copy_attributes_from(self, other: Function) {
        assert!(self.ty() == other.ty());
        let parameters = (0..other.inkwell().count_params()).map(Position::Param);
        for position in parameters.chain([Position::Return, Position::Function]) {
            other
                .inkwell()
                .attributes(position)
                .into_iter()
                .for_each(|a| self.inkwell_mut().add_attribute(position, a));
        }
    }

    pub fn has_flag(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    pub fn add_flag(self, name: &str) {
        self.add_attribute(Attribute::flag(self.module(), name));
    }

    pub fn remove_flag(self, name: &str) {
        self.inkwell_mut().remove_enum_attribute(Position::Function, attribute::kind(name));
    }

    pub(crate) fn has_attribute(self, position: Position, kind: AttributeKind) -> bool {
        self.inkwell().get_enum_attribute(position, kind.0).is_some()
    }

    /// How many bytes the parameter with this index is known to point to.
    pub fn dereferenceable_bytes(self, index: u32) -> Option<u64> {
        let kind = attribute::kind("dereferenceable");
        let found = self.inkwell().get_enum_attribute(Position::Param(index), kind);
        found.map(|attribute| Attribute(attribute).number())
    }

    pub fn remove_attribute(self, position: Position, kind: AttributeKind) {
        self.inkwell_mut().remove_enum_attribute(position, kind.0);
    }

    pub fn text_attribute(self, key: &str) -> Option<String> {
        let attribute = self.inkwell().get_string_attribute(Position::Function, key)?;
        Some(attribute.get_string_value().to_string_lossy().into_owned())
    }

    pub fn set_text_attribute(self, key: &str, value: &str) {
        self.add_attribute(Attribute::text(self.module(), key, value));
    }

    pub fn remove_text_attribute(self, key: &str) {
        self.inkwell_mut().remove_string_attribute(Position::Function, key);
    }

    pub fn forbid_inlining(self) {
        self.remove_flag("alwaysinline");
        self.add_flag("noinline");
    }

    /// Adds an internal function with the same target CPU and features as this one. The backend
    /// takes the union of all functions' features, and a function that lists none would add the
    /// defaults.
    pub fn add_helper(self, name: &str, ty: Type) -> Function {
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
