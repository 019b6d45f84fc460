//! The module that a pass runs on: its symbols, types and layout.

use std::ffi::CStr;
use std::iter::successors;

use super::bindings::inkwell::context::ContextRef;
use super::bindings::sys::{LLVMModuleFlagBehavior, target};
use super::bindings::{LLVMContextRef, LLVMTypeRef, ModuleRef, api, c_name, non_null};
use super::{Function, Type, Value};
use crate::ffi;

/// A borrowed module. inkwell's owns its pointer, and would free the host's.
#[derive(Clone, Copy)]
pub(crate) struct Module(pub(super) ModuleRef);

impl Module {
    /// # Safety
    ///
    /// `raw` must stay alive, and be ours alone, while any handle into it is used.
    pub(crate) unsafe fn new(raw: ModuleRef) -> Self {
        Self(raw)
    }

    pub(crate) fn triple(self) -> String {
        unsafe { CStr::from_ptr(api::LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    pub(crate) fn set_triple(self, triple: &str) {
        unsafe { api::LLVMSetTarget(self.0, c_name(triple).as_ptr()) }
    }

    pub(crate) fn targets_wasm(self) -> bool {
        self.triple().starts_with("wasm")
    }

    /// The module flag called `key`, if it is a number.
    pub(crate) fn flag(self, key: &str) -> Option<u64> {
        unsafe {
            let flag = non_null(api::LLVMGetModuleFlag(self.0, key.as_ptr().cast(), key.len()))?;
            let wrapped = api::LLVMMetadataAsValue(self.raw_context(), flag);
            // The C API presents a wrapped constant as a node of one operand.
            Value(api::LLVMGetOperand(non_null(api::LLVMIsAValueAsMetadata(wrapped))?, 0))
                .as_number()
        }
    }

    /// Adds a flag of 1, which a module that this one is linked into inherits.
    pub(crate) fn set_flag(self, key: &str) {
        let behavior = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
        unsafe {
            let one = api::LLVMValueAsMetadata(self.int(32).constant(1).0);
            api::LLVMAddModuleFlag(self.0, behavior, key.as_ptr().cast(), key.len(), one);
        }
    }

    /// Whether clang compiled this module for link-time optimisation, full or thin.
    pub(crate) fn is_for_lto(self) -> bool {
        self.flag("EnableSplitLTOUnit").is_some()
    }

    /// Only for full LTO does clang add the flag `ThinLTO`, with the value 0.
    pub(crate) fn is_for_thin_lto(self) -> bool {
        self.is_for_lto() && self.flag("ThinLTO").is_none()
    }

    pub(crate) fn tracks_assignments(self) -> bool {
        self.flag("debug-info-assignment-tracking").is_some()
    }

    pub(crate) fn has_debug_info(self) -> bool {
        self.has_note("llvm.dbg.cu")
    }

    pub(crate) fn has_been_optimized(self) -> bool {
        self.functions().any(Function::has_inferred_address)
    }

    /// The thread-local variables and their aliases.
    pub(crate) fn thread_locals(self) -> impl Iterator<Item = Value> {
        let first = non_null(unsafe { api::LLVMGetFirstGlobal(self.0) });
        let variables =
            successors(first, |&last| non_null(unsafe { api::LLVMGetNextGlobal(last) }));
        variables.map(Value).chain(self.aliases()).filter(|symbol| symbol.is_thread_local())
    }

    pub(crate) fn aliases(self) -> impl Iterator<Item = Value> {
        let first = non_null(unsafe { api::LLVMGetFirstGlobalAlias(self.0) });
        successors(first, |&last| non_null(unsafe { api::LLVMGetNextGlobalAlias(last) })).map(Value)
    }

    /// Has the optimiser assume that code it cannot see uses `symbols`.
    pub(crate) fn keep_from_optimizer(self, symbols: &[Value]) {
        let raw: Vec<*mut ffi::Value> =
            symbols.iter().filter_map(|s| Some(s.as_global()?.cast())).collect();
        unsafe { ffi::append_to_compiler_used(self.0.cast(), &raw) }
    }

    /// The declaration of an intrinsic, for the types that it is overloaded on.
    pub(crate) fn intrinsic(self, name: &str, types: &[Type]) -> Function {
        let id = unsafe { api::LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert!(id != 0, "LLVM has no intrinsic `{name}`");
        let mut raw: Vec<LLVMTypeRef> = types.iter().map(|ty| ty.0).collect();
        let declared =
            unsafe { api::LLVMGetIntrinsicDeclaration(self.0, id, raw.as_mut_ptr(), raw.len()) };
        Function::new(declared).expect("LLVM made a function")
    }

    pub(crate) fn functions(self) -> impl Iterator<Item = Function> {
        let first = Function::new(unsafe { api::LLVMGetFirstFunction(self.0) });
        successors(first, |function| function.next())
    }

    pub(crate) fn definitions(self) -> impl Iterator<Item = Function> {
        self.functions().filter(|function| !function.is_declaration())
    }

    /// The function, variable or alias called `name`.
    pub(crate) fn symbol(self, name: &str) -> Option<Value> {
        let text = c_name(name);
        unsafe {
            non_null(api::LLVMGetNamedFunction(self.0, text.as_ptr()))
                .or_else(|| non_null(api::LLVMGetNamedGlobal(self.0, text.as_ptr())))
                .or_else(|| {
                    non_null(api::LLVMGetNamedGlobalAlias(self.0, text.as_ptr(), name.len()))
                })
                .map(Value)
        }
    }

    /// Declares a function. If `name` is taken, the new one gets a suffix.
    pub(crate) fn add_function(self, name: &str, ty: Type) -> Function {
        let raw = unsafe { api::LLVMAddFunction(self.0, c_name(name).as_ptr(), ty.0) };
        Function::new(raw).expect("LLVM made a function")
    }

    /// The symbol called `name`. If there is none, it is declared as a variable of type `ty`.
    pub(crate) fn variable(self, name: &str, ty: Type) -> Value {
        self.symbol(name).unwrap_or_else(|| {
            Value(unsafe { api::LLVMAddGlobal(self.0, ty.0, c_name(name).as_ptr()) })
        })
    }

    /// The variable called `name`, declared thread-local unless this module defines it.
    pub(crate) fn thread_local(self, name: &str, ty: Type) -> Value {
        let variable = self.variable(name, ty);
        // SAFETY: an alias is never a declaration, and no function has a variable's type.
        assert!(variable.global_type() == Some(ty), "`{name}` has another type");
        unsafe {
            if api::LLVMIsDeclaration(variable.0) != 0 && api::LLVMIsThreadLocal(variable.0) == 0 {
                api::LLVMSetThreadLocal(variable.0, 1);
            }
        }
        variable
    }

    /// Erases every function and variable.
    pub(crate) fn clear(self) {
        unsafe { ffi::erase_contents(self.0.cast()) }
    }

    pub(crate) fn void(self) -> Type {
        Type(unsafe { api::LLVMVoidTypeInContext(self.raw_context()) })
    }

    pub(crate) fn int(self, bits: u32) -> Type {
        Type(unsafe { api::LLVMIntTypeInContext(self.raw_context(), bits) })
    }

    pub(crate) fn pointer(self) -> Type {
        Type(unsafe { api::LLVMPointerTypeInContext(self.raw_context(), 0) })
    }

    /// The integer as wide as a Wasm pointer.
    pub(crate) fn address_int(self) -> Type {
        // The triple decides: a module that was parsed from text may have no data layout yet.
        self.int(if self.triple().starts_with("wasm64") { 64 } else { 32 })
    }

    pub(crate) fn size_of(self, ty: Type) -> u64 {
        unsafe { target::LLVMABISizeOfType(target::LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    /// Without the padding that [`Self::size_of`] includes.
    pub(crate) fn stored_size_of(self, ty: Type) -> u64 {
        unsafe { target::LLVMStoreSizeOfType(target::LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub(crate) fn align_of(self, ty: Type) -> u32 {
        unsafe { target::LLVMABIAlignmentOfType(target::LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub(super) fn context(self) -> ContextRef<'static> {
        unsafe { ContextRef::new(self.raw_context()) }
    }

    pub(super) fn raw_context(self) -> LLVMContextRef {
        unsafe { api::LLVMGetModuleContext(self.0) }
    }
}
