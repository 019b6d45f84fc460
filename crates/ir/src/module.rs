//! The module that a pass runs on: its symbols, types and layout.

use std::ffi::CStr;
use std::iter::successors;
use std::ptr::null_mut;

use crate::bindings::inkwell::context::ContextRef;
use crate::bindings::sys::transforms::pass_builder;
use crate::bindings::sys::{LLVMLinkage, LLVMModuleFlagBehavior, target};
use crate::bindings::{
    LLVMContextRef, LLVMTypeRef, LLVMValueRef, api, c_name, non_null, read_text,
};
use crate::ffi;
use crate::handle::{Function, Module, Type, Value};

/// `llvm::IntegerType::MAX_INT_BITS`
const WIDEST_INTEGER: u32 = 1 << 23;

impl Module {
    pub fn triple(self) -> String {
        unsafe { CStr::from_ptr(api::LLVMGetTarget(self.raw())) }.to_string_lossy().into_owned()
    }

    pub fn set_triple(self, triple: &str) {
        unsafe { api::LLVMSetTarget(self.raw_mut(), c_name(triple).as_ptr()) }
    }

    pub fn targets_wasm(self) -> bool {
        self.triple().starts_with("wasm")
    }

    pub fn targets_emscripten(self) -> bool {
        self.triple().contains("emscripten")
    }

    /// The module flag called `key`, if it is a number.
    pub fn flag(self, key: &str) -> Option<u64> {
        let wrapped = self.raw_flag(key)?;
        unsafe {
            // The C API presents a wrapped constant as a node of one operand.
            Value::new(api::LLVMGetOperand(non_null(api::LLVMIsAValueAsMetadata(wrapped))?, 0))
                .as_number()
        }
    }

    /// The module flag called `key`, if it is a string.
    pub fn text_flag(self, key: &str) -> Option<String> {
        let string = non_null(unsafe { api::LLVMIsAMDString(self.raw_flag(key)?) })?;
        Some(unsafe { read_text(|length| api::LLVMGetMDString(string, length)) })
    }

    fn raw_flag(self, key: &str) -> Option<LLVMValueRef> {
        unsafe {
            let flag = api::LLVMGetModuleFlag(self.raw(), key.as_ptr().cast(), key.len());
            Some(api::LLVMMetadataAsValue(self.raw_context(), non_null(flag)?))
        }
    }

    /// Adds a module flag with the value 1. Any module that this one is linked into inherits the
    /// flag.
    pub fn set_flag(self, key: &str) {
        let behavior = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
        unsafe {
            let one = api::LLVMValueAsMetadata(self.int(32).constant(1).raw());
            api::LLVMAddModuleFlag(self.raw_mut(), behavior, key.as_ptr().cast(), key.len(), one);
        }
    }

    /// Whether clang compiled this module for link-time optimisation, full or thin.
    pub fn is_for_lto(self) -> bool {
        self.flag("EnableSplitLTOUnit").is_some()
    }

    /// Only for full LTO does clang add the flag `ThinLTO`, with the value 0.
    pub fn is_for_thin_lto(self) -> bool {
        self.is_for_lto() && self.flag("ThinLTO").is_none()
    }

    pub fn tracks_assignments(self) -> bool {
        self.flag("debug-info-assignment-tracking").is_some()
    }

    pub fn has_debug_info(self) -> bool {
        self.has_note("llvm.dbg.cu")
    }

    pub fn has_been_optimized(self) -> bool {
        self.functions().any(Function::has_inferred_address)
    }

    /// The functions and the variables.
    pub fn symbols(self) -> impl Iterator<Item = Value> {
        self.functions().map(Function::value).chain(self.variables())
    }

    /// The thread-local variables and their aliases.
    pub fn thread_locals(self) -> impl Iterator<Item = Value> {
        self.variables().chain(self.aliases()).filter(|symbol| symbol.is_thread_local())
    }

    fn variables(self) -> impl Iterator<Item = Value> {
        let first = non_null(unsafe { api::LLVMGetFirstGlobal(self.raw()) });
        successors(first.map(Value::new), |last| {
            non_null(unsafe { api::LLVMGetNextGlobal(last.raw()) }).map(Value::new)
        })
    }

    pub fn aliases(self) -> impl Iterator<Item = Value> {
        let first = non_null(unsafe { api::LLVMGetFirstGlobalAlias(self.raw()) });
        successors(first.map(Value::new), |last| {
            non_null(unsafe { api::LLVMGetNextGlobalAlias(last.raw()) }).map(Value::new)
        })
    }

    /// Has the optimiser assume that code it cannot see uses `symbols`.
    pub fn keep_from_optimizer(self, symbols: &[Value]) {
        let raw: Vec<*mut ffi::Value> =
            symbols.iter().filter_map(|s| Some(s.as_global()?.cast())).collect();
        unsafe { ffi::append_to_compiler_used(self.raw_mut().cast(), &raw) }
    }

    /// The declaration of an intrinsic that is not overloaded.
    pub fn intrinsic(self, name: &str) -> Function {
        self.declare_intrinsic(name, &[])
    }

    /// `types` must be exactly those that the intrinsic is overloaded on. LLVM cannot be asked how
    /// many that is, so only this crate declares an overloaded one.
    pub(crate) fn declare_intrinsic(self, name: &str, types: &[Type]) -> Function {
        let id = unsafe { api::LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert!(id != 0, "LLVM has no intrinsic `{name}`");
        let is_overloaded = unsafe { api::LLVMIntrinsicIsOverloaded(id) } != 0;
        assert!(is_overloaded != types.is_empty(), "these are not the types of `{name}`");
        let mut raw: Vec<LLVMTypeRef> = types.iter().map(|ty| ty.raw()).collect();
        let declared = unsafe {
            api::LLVMGetIntrinsicDeclaration(self.raw_mut(), id, raw.as_mut_ptr(), raw.len())
        };
        Function::new(declared).expect("LLVM made a function")
    }

    pub fn functions(self) -> impl Iterator<Item = Function> {
        let first = Function::new(unsafe { api::LLVMGetFirstFunction(self.raw()) });
        successors(first, |function| function.next())
    }

    pub fn definitions(self) -> impl Iterator<Item = Function> {
        self.functions().filter(|function| !function.is_declaration())
    }

    /// The function, variable or alias called `name`.
    pub fn symbol(self, name: &str) -> Option<Value> {
        let text = c_name(name);
        unsafe {
            non_null(api::LLVMGetNamedFunction(self.raw(), text.as_ptr()))
                .or_else(|| non_null(api::LLVMGetNamedGlobal(self.raw(), text.as_ptr())))
                .or_else(|| {
                    non_null(api::LLVMGetNamedGlobalAlias(self.raw(), text.as_ptr(), name.len()))
                })
                .map(Value::new)
        }
    }

    /// Declares a function. If `name` is taken, the new one gets a suffix.
    pub fn add_function(self, name: &str, ty: Type) -> Function {
        let raw = unsafe {
            api::LLVMAddFunction(self.raw_mut(), c_name(name).as_ptr(), ty.expect_function())
        };
        Function::new(raw).expect("LLVM made a function")
    }

    /// Gives a function that this module emits a further name, which other files cannot see. If `name` is
    /// taken, it gets a suffix.
    pub fn add_local_alias(self, name: &str, function: Function) -> Value {
        assert!(!function.is_declaration() && !function.is_only_for_inlining());
        let (ty, name) = (function.ty().raw(), c_name(name));
        unsafe {
            let alias = api::LLVMAddAlias2(self.raw_mut(), ty, 0, function.raw(), name.as_ptr());
            api::LLVMSetLinkage(alias, LLVMLinkage::LLVMInternalLinkage);
            Value::new(alias)
        }
    }

    /// The symbol called `name`. If there is none, it is declared as a variable of type `ty`.
    pub fn variable(self, name: &str, ty: Type) -> Value {
        assert!(ty.is_sized());
        self.symbol(name).unwrap_or_else(|| {
            Value::new(unsafe {
                api::LLVMAddGlobal(self.raw_mut(), ty.raw(), c_name(name).as_ptr())
            })
        })
    }

    /// The variable called `name`, declared thread-local unless this module defines it.
    pub fn thread_local(self, name: &str, ty: Type) -> Value {
        let variable = self.variable(name, ty);
        // SAFETY: an alias is never a declaration, and no function has a variable's type.
        assert!(variable.global_type() == Some(ty), "`{name}` has another type");
        unsafe {
            if api::LLVMIsDeclaration(variable.raw()) != 0
                && api::LLVMIsThreadLocal(variable.raw()) == 0
            {
                api::LLVMSetThreadLocal(variable.raw_mut(), 1);
            }
        }
        variable
    }

    /// Runs LLVM's coroutine splitter, and the cleanup that must follow it. Afterwards no earlier handle
    /// to a part of a function may be used.
    pub fn split_coroutines(self) {
        let passes = c"cgscc(coro-split<reuse-storage>),coro-cleanup";
        let error = unsafe {
            let options = pass_builder::LLVMCreatePassBuilderOptions();
            let error =
                pass_builder::LLVMRunPasses(self.raw_mut(), passes.as_ptr(), null_mut(), options);
            pass_builder::LLVMDisposePassBuilderOptions(options);
            error
        };
        assert!(error.is_null(), "LLVM has these passes");
    }

    /// Erases every function and variable.
    pub fn clear(self) {
        unsafe { ffi::erase_contents(self.raw_mut().cast()) }
    }

    pub fn void(self) -> Type {
        Type(unsafe { api::LLVMVoidTypeInContext(self.raw_context()) })
    }

    pub fn int(self, bits: u32) -> Type {
        assert!((1..=WIDEST_INTEGER).contains(&bits));
        Type(unsafe { api::LLVMIntTypeInContext(self.raw_context(), bits) })
    }

    pub fn pointer(self) -> Type {
        Type(unsafe { api::LLVMPointerTypeInContext(self.raw_context(), 0) })
    }

    /// The integer as wide as a Wasm pointer.
    pub fn address_int(self) -> Type {
        // The triple decides: a module that was parsed from text may have no data layout yet.
        self.int(if self.triple().starts_with("wasm64") { 64 } else { 32 })
    }

    pub fn size_of(self, ty: Type) -> u64 {
        assert!(ty.is_sized() && !ty.is_scalable(), "`{ty}` has no fixed size");
        unsafe { target::LLVMABISizeOfType(target::LLVMGetModuleDataLayout(self.raw()), ty.raw()) }
    }

    /// Without the padding that [`Self::size_of`] includes.
    pub fn stored_size_of(self, ty: Type) -> u64 {
        assert!(ty.is_sized() && !ty.is_scalable(), "`{ty}` has no fixed size");
        unsafe {
            target::LLVMStoreSizeOfType(target::LLVMGetModuleDataLayout(self.raw()), ty.raw())
        }
    }

    pub fn align_of(self, ty: Type) -> u32 {
        assert!(ty.is_sized(), "`{ty}` has no size");
        unsafe {
            target::LLVMABIAlignmentOfType(target::LLVMGetModuleDataLayout(self.raw()), ty.raw())
        }
    }

    pub(crate) fn context(self) -> ContextRef<'static> {
        unsafe { ContextRef::new(self.raw_context()) }
    }

    pub(crate) fn raw_context(self) -> LLVMContextRef {
        unsafe { api::LLVMGetModuleContext(self.raw()) }
    }
}
