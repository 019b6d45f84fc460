//! The entry points through which a host, such as the plugin or a test, gets its first handle.

use crate::bindings::api;
use crate::handle::{Function, Module};
use crate::serial::Serial;
use crate::{ffi, link};

/// Invalidates all handles when it is dropped.
struct Loan;

impl Drop for Loan {
    fn drop(&mut self) {
        Serial::forget_all();
    }
}

/// The major version of the LLVM that has loaded us.
pub fn llvm_major() -> u32 {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    unsafe { api::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    major
}

impl Module {
    /// Runs `work` on a module that the host owns.
    ///
    /// # Safety
    ///
    /// `raw` must be a live module that nothing else uses during the call. No handle may be used
    /// after the call.
    pub unsafe fn borrow<T>(raw: *mut ffi::Module, work: impl FnOnce(Self) -> T) -> T {
        let _loan = Loan;
        work(Self(raw.cast()))
    }

    /// Parses IR text, or returns LLVM's message. The module is never freed, because its handles
    /// have no lifetime that could end first.
    pub fn parse(text: &str) -> Result<Self, String> {
        link::read(unsafe { api::LLVMContextCreate() }, text.as_bytes())
    }
}

impl Function {
    /// Runs `work` on a function that the host owns.
    ///
    /// # Safety
    ///
    /// As for [`Module::borrow`], of the function's module.
    pub unsafe fn borrow<T>(raw: *mut ffi::Function, work: impl FnOnce(Self) -> T) -> T {
        let _loan = Loan;
        work(Self::new(raw.cast()).expect("the host passed a function"))
    }
}

/// Links a program with libLLVM. A plugin must not do that, because its host has LLVM already.
#[cfg(feature = "llvm-plugin")]
#[macro_export]
macro_rules! link_llvm {
    () => {
        #[link(name = "LLVM-18")]
        unsafe extern "C" {}
    };
}

/// Links a program with libLLVM. A plugin must not do that, because its host has LLVM already.
#[cfg(not(feature = "llvm-plugin"))]
#[macro_export]
macro_rules! link_llvm {
    () => {
        #[link(name = "LLVM")]
        unsafe extern "C" {}
    };
}
