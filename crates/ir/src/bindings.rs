//! The one place that chooses an inkwell: 0.5 through llvm-plugin on LLVM 18, 0.11 from 19 on.

use std::ffi::{CString, c_char};

#[cfg(not(feature = "llvm-plugin"))]
pub(crate) use ::inkwell;
#[cfg(feature = "llvm-plugin")]
pub(crate) use llvm_plugin::inkwell;

pub(crate) use self::inkwell::llvm_sys::prelude::LLVMModuleRef as ModuleRef;
pub(crate) use self::inkwell::llvm_sys::{self as sys, core as api, prelude::*};

/// Converts a name that we chose. A user's name may hold any byte, and must not be passed here.
pub(crate) fn c_name(name: &str) -> CString {
    CString::new(name).expect("our names hold no NUL")
}

/// Copies the text that `get` returns along with its length.
///
/// # Safety
///
/// The pointer must be valid for that length.
pub(crate) unsafe fn read_text<Length: Default + TryInto<usize>>(
    get: impl FnOnce(*mut Length) -> *const c_char,
) -> String {
    let mut length = Length::default();
    let text = get(&mut length);
    match length.try_into() {
        Ok(length @ 1..) => {
            let bytes = unsafe { std::slice::from_raw_parts(text.cast(), length) };
            String::from_utf8_lossy(bytes).into_owned()
        }
        _ => String::new(),
    }
}

pub(crate) fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}
