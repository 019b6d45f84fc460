//! The one place that chooses an inkwell: 0.5 through llvm-plugin on LLVM 18, 0.11 from 19 on.

use std::ffi::{CString, c_char};

#[cfg(not(feature = "llvm18"))]
pub(super) use ::inkwell;
#[cfg(feature = "llvm18")]
pub(super) use llvm_plugin::inkwell;

pub(crate) use self::inkwell::llvm_sys::prelude::LLVMModuleRef as ModuleRef;
pub(super) use self::inkwell::llvm_sys::{self as sys, core as api, prelude::*};
pub(crate) use self::inkwell::llvm_sys::{LLVMIntPredicate as Predicate, LLVMOpcode as Opcode};

/// For names that we choose. Users' names may hold any byte, and never pass through here.
pub(super) fn c_name(name: &str) -> CString {
    CString::new(name).expect("our names hold no NUL")
}

/// Copies the text that `get` returns along with its length.
///
/// # Safety
///
/// The pointer must be valid for that length.
pub(super) unsafe fn read_text(get: impl FnOnce(*mut usize) -> *const c_char) -> String {
    let mut length = 0;
    let text = get(&mut length);
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(text.cast(), length) }).into_owned()
}

pub(super) fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}
