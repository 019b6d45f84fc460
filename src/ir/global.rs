//! Values that are symbols: functions, variables and aliases.

use std::collections::HashSet;

use super::bindings::sys::{LLVMLinkage, LLVMThreadLocalMode, comdat};
use super::bindings::{LLVMValueRef, api, c_name, non_null};
use super::{Instruction, Type, Value};
use crate::ffi;

impl Value {
    /// The type of what a symbol names. `None` for other values.
    pub(crate) fn global_type(self) -> Option<Type> {
        self.as_global().map(|global| Type(unsafe { api::LLVMGlobalGetValueType(global) }))
    }

    /// Whether this is a symbol that other files cannot see.
    pub(crate) fn has_local_linkage(self) -> bool {
        matches!(
            self.linkage(),
            Some(LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
        )
    }

    /// Whether the optimiser may drop this definition once its own file no longer uses it.
    pub(crate) fn is_discardable(self) -> bool {
        use LLVMLinkage::{LLVMLinkOnceAnyLinkage, LLVMLinkOnceODRLinkage};
        self.has_local_linkage()
            || matches!(self.linkage(), Some(LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage))
    }

    pub(crate) fn has_comdat(self) -> bool {
        let object = non_null(unsafe { api::LLVMIsAGlobalObject(self.0) });
        object.is_some_and(|object| !unsafe { comdat::LLVMGetComdat(object) }.is_null())
    }

    /// Whether this is a definition that no other file needs from this one, nor one that goes with it.
    pub(crate) fn is_private_copy(self) -> bool {
        let is_alone = || unsafe {
            let name = c_name(&self.name().replace('\0', ""));
            let own =
                comdat::LLVMGetOrInsertComdat(api::LLVMGetGlobalParent(self.0), name.as_ptr());
            comdat::LLVMGetComdat(self.0) == own
        };
        let is_copy = self.linkage() == Some(LLVMLinkage::LLVMLinkOnceODRLinkage);
        (self.has_local_linkage() || is_copy) && (!self.has_comdat() || is_alone())
    }

    pub(crate) fn leave_comdat(self) {
        assert!(self.as_function().is_some());
        unsafe { comdat::LLVMSetComdat(self.0, std::ptr::null_mut()) }
    }

    /// What an alias stands for. Any other value stands for itself.
    pub(crate) fn without_alias(self) -> Value {
        if unsafe { api::LLVMIsAGlobalAlias(self.0) }.is_null() {
            return self;
        }
        non_null(unsafe { ffi::aliased_object(self.0.cast()) }).map_or(self, |o| Value(o.cast()))
    }

    /// Whether a program links without a definition of this symbol.
    pub(crate) fn may_be_absent(self) -> bool {
        self.linkage() == Some(LLVMLinkage::LLVMExternalWeakLinkage)
    }

    pub(crate) fn is_thread_local(self) -> bool {
        self.tls_model().is_some_and(|model| model != LLVMThreadLocalMode::LLVMNotThreadLocal)
    }

    /// Whether this thread-local has asked for the initial-exec or the local-exec model.
    pub(crate) fn has_static_tls_model(self) -> bool {
        use LLVMThreadLocalMode::{LLVMInitialExecTLSModel, LLVMLocalExecTLSModel};
        matches!(self.tls_model(), Some(LLVMInitialExecTLSModel | LLVMLocalExecTLSModel))
    }

    /// The name that a user would know a symbol by.
    pub(crate) fn source_name(self) -> String {
        unsafe { ffi::source_name(self.0.cast()) }
    }

    /// The instructions that use a symbol, directly or inside a constant.
    pub(crate) fn instruction_users(self) -> Vec<Instruction> {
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

    /// Turns each constant through which an instruction uses this symbol into instructions.
    pub(crate) fn expand_constant_users(self) {
        assert!(self.as_global().is_some());
        unsafe { ffi::expand_constant_users(self.0.cast()) }
    }

    /// What a constant variable holds, if no other definition can replace it.
    pub(crate) fn constant_contents(self) -> Option<Value> {
        non_null(unsafe { ffi::constant_contents(self.0.cast()) }).map(|v| Value(v.cast()))
    }

    /// `None` unless this is a variable with a definition.
    pub(super) fn initializer(self) -> Option<Value> {
        let variable = non_null(unsafe { api::LLVMIsAGlobalVariable(self.0) })?;
        non_null(unsafe { api::LLVMGetInitializer(variable) }).map(Value)
    }

    pub(super) fn as_global(self) -> Option<LLVMValueRef> {
        non_null(unsafe { api::LLVMIsAGlobalValue(self.0) })
    }

    fn linkage(self) -> Option<LLVMLinkage> {
        self.as_global().map(|global| unsafe { api::LLVMGetLinkage(global) })
    }

    fn tls_model(self) -> Option<LLVMThreadLocalMode> {
        let variable = non_null(unsafe { api::LLVMIsAGlobalVariable(self.without_alias().0) })?;
        Some(unsafe { api::LLVMGetThreadLocalMode(variable) })
    }
}
