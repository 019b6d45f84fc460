//! Values that are symbols: functions, variables and aliases.

use std::collections::HashSet;

use crate::bindings::sys::{LLVMLinkage, LLVMThreadLocalMode, comdat};
use crate::bindings::{LLVMValueRef, api, c_name, non_null};
use crate::data::WASM_GLOBALS;
use crate::ffi;
use crate::handle::{Instruction, Type, Value};

impl Value {
    /// The type of what a symbol names. `None` for other values.
    pub fn global_type(self) -> Option<Type> {
        self.as_global().map(|global| Type(unsafe { api::LLVMGlobalGetValueType(global) }))
    }

    /// Whether this is a symbol that other files cannot see.
    pub fn has_local_linkage(self) -> bool {
        matches!(
            self.linkage(),
            Some(LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
        )
    }

    /// Whether the optimiser may drop this definition once its own file no longer uses it.
    pub fn is_discardable(self) -> bool {
        use LLVMLinkage::{LLVMLinkOnceAnyLinkage, LLVMLinkOnceODRLinkage};
        self.has_local_linkage()
            || matches!(self.linkage(), Some(LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage))
    }

    pub fn has_comdat(self) -> bool {
        let object = non_null(unsafe { api::LLVMIsAGlobalObject(self.raw()) });
        object.is_some_and(|object| !unsafe { comdat::LLVMGetComdat(object) }.is_null())
    }

    /// Whether no other file needs this definition: it is local or `linkonce_odr`, and is in no
    /// comdat but one that is named after it.
    pub fn is_private_copy(self) -> bool {
        let is_alone = || unsafe { ffi::names_its_comdat(self.raw().cast()) };
        let is_copy = self.linkage() == Some(LLVMLinkage::LLVMLinkOnceODRLinkage);
        (self.has_local_linkage() || is_copy) && (!self.has_comdat() || is_alone())
    }

    /// Whether this is a symbol that only some other file defines.
    pub fn is_undefined(self) -> bool {
        self.as_global().is_some_and(|global| unsafe { api::LLVMIsDeclaration(global) } != 0)
    }

    /// Whether this is a variable that lives outside linear memory.
    pub fn is_wasm_global(self) -> bool {
        self.as_global().is_some()
            && unsafe { api::LLVMGetPointerAddressSpace(self.ty().raw()) } == WASM_GLOBALS
    }

    /// Lets any number of objects define this function or variable, of which the linker keeps one. It
    /// joins the comdat called `group`, unless it is a Wasm global, which cannot and so becomes weak.
    pub fn share_between_objects(self, group: &str) {
        let object = non_null(unsafe { api::LLVMIsAGlobalObject(self.raw_mut()) });
        let object = object.filter(|_| !self.is_undefined()).expect("it is a definition");
        unsafe {
            if self.is_wasm_global() {
                // Under -fPIC, the backend would look for a hidden or local one in linear memory.
                ffi::make_preemptible(object.cast());
                return api::LLVMSetLinkage(object, LLVMLinkage::LLVMWeakAnyLinkage);
            }
            let module = api::LLVMGetGlobalParent(object);
            comdat::LLVMSetComdat(
                object,
                comdat::LLVMGetOrInsertComdat(module, c_name(group).as_ptr()),
            );
        }
    }

    /// Turns the declaration of a Wasm global into a definition that gives way to any other.
    pub fn define_weakly_as_zero(self) {
        assert!(self.is_wasm_global() && self.is_undefined());
        let zero = self.global_type().expect("it is a symbol").zero();
        unsafe {
            api::LLVMSetInitializer(self.raw_mut(), zero.raw());
            api::LLVMSetLinkage(self.raw(), LLVMLinkage::LLVMWeakAnyLinkage);
        }
    }

    pub fn leave_comdat(self) {
        assert!(self.as_function().is_some());
        unsafe { comdat::LLVMSetComdat(self.raw_mut(), std::ptr::null_mut()) }
    }

    /// What an alias stands for. Any other value stands for itself.
    pub fn without_alias(self) -> Value {
        if unsafe { api::LLVMIsAGlobalAlias(self.raw()) }.is_null() {
            return self;
        }
        non_null(unsafe { ffi::aliased_object(self.raw().cast()) })
            .map_or(self, |o| Value::new(o.cast()))
    }

    /// Whether this symbol is `extern_weak`, so that a program links without a definition of it.
    pub fn may_be_absent(self) -> bool {
        self.linkage() == Some(LLVMLinkage::LLVMExternalWeakLinkage)
    }

    pub fn is_thread_local(self) -> bool {
        self.tls_model().is_some_and(|model| model != LLVMThreadLocalMode::LLVMNotThreadLocal)
    }

    /// Whether this thread-local has asked for the initial-exec or the local-exec model.
    pub fn has_static_tls_model(self) -> bool {
        use LLVMThreadLocalMode::{LLVMInitialExecTLSModel, LLVMLocalExecTLSModel};
        matches!(self.tls_model(), Some(LLVMInitialExecTLSModel | LLVMLocalExecTLSModel))
    }

    /// The name that a user would know a symbol by.
    pub fn source_name(self) -> String {
        ffi::source_name(&self.name())
    }

    /// The instructions that use a symbol, directly or inside a constant.
    pub fn instruction_users(self) -> Vec<Instruction> {
        let (mut pending, mut seen) = (self.users(), HashSet::new());
        let mut users: Vec<Instruction> = Vec::new();
        while let Some(user) = pending.pop() {
            match user.as_instruction() {
                Some(instruction) => users.push(instruction),
                None if user.as_global().is_none() && seen.insert(user) => {
                    pending.extend(user.users());
                }
                None => {}
            }
        }
        users
    }

    /// Turns the constant expressions through which instructions use this symbol into instructions.
    pub fn expand_constant_users(self) {
        assert!(self.as_global().is_some());
        unsafe { ffi::expand_constant_users(self.raw_mut().cast()) }
    }

    /// What a constant variable holds, if no other definition can replace it.
    pub fn constant_contents(self) -> Option<Value> {
        non_null(unsafe { ffi::constant_contents(self.raw().cast()) }).map(|v| Value::new(v.cast()))
    }

    /// `None` unless this is a variable with a definition.
    pub(crate) fn initializer(self) -> Option<Value> {
        let variable = non_null(unsafe { api::LLVMIsAGlobalVariable(self.raw()) })?;
        non_null(unsafe { api::LLVMGetInitializer(variable) }).map(Value::new)
    }

    pub(crate) fn is_variable_of(self, ty: Type) -> bool {
        !unsafe { api::LLVMIsAGlobalVariable(self.raw()) }.is_null()
            && self.global_type() == Some(ty)
    }

    pub(crate) fn as_global(self) -> Option<LLVMValueRef> {
        non_null(unsafe { api::LLVMIsAGlobalValue(self.raw()) })
    }

    fn linkage(self) -> Option<LLVMLinkage> {
        self.as_global().map(|global| unsafe { api::LLVMGetLinkage(global) })
    }

    fn tls_model(self) -> Option<LLVMThreadLocalMode> {
        let variable = non_null(unsafe { api::LLVMIsAGlobalVariable(self.without_alias().raw()) })?;
        Some(unsafe { api::LLVMGetThreadLocalMode(variable) })
    }
}
