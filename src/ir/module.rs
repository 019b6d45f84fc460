//! The module that a pass runs on: its symbols, types and layout.

use std::ffi::CStr;
use std::iter::successors;

use super::bindings::inkwell::context::ContextRef;
use super::bindings::sys::target;
use super::bindings::{LLVMContextRef, ModuleRef, api, c_name, non_null};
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

    pub(crate) fn targets_wasm(self) -> bool {
        let triple = unsafe { CStr::from_ptr(api::LLVMGetTarget(self.0)) }.to_bytes();
        triple.starts_with(b"wasm32") || triple.starts_with(b"wasm64")
    }

    /// Whether clang is compiling this module for link-time optimisation, full or thin.
    pub(crate) fn is_for_lto(self) -> bool {
        let key = "EnableSplitLTOUnit";
        !unsafe { api::LLVMGetModuleFlag(self.0, key.as_ptr().cast(), key.len()) }.is_null()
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

    /// The integer as wide as a pointer.
    pub(crate) fn address_int(self) -> Type {
        // The triple decides: a module that was parsed from text may have no data layout yet.
        let triple = unsafe { CStr::from_ptr(api::LLVMGetTarget(self.0)) }.to_bytes();
        self.int(if triple.starts_with(b"wasm64") { 64 } else { 32 })
    }

    pub(crate) fn size_of(self, ty: Type) -> u64 {
        unsafe { target::LLVMABISizeOfType(target::LLVMGetModuleDataLayout(self.0), ty.0) }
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
