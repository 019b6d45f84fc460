//! The compiler that loaded us: its version, its command line and its diagnostics.

mod options;

pub(crate) use options::{ListOption, Switch, TextOption};

use super::{Instruction, Module};
use crate::ffi;
pub(crate) use crate::ffi::{enable_wasm_exception_model, extend_clang};

/// `None` before LLVM 16, which cannot tell.
pub(crate) fn llvm_major() -> Option<u32> {
    Some(ffi::host_major()).filter(|&major| major != 0)
}

/// Works in any LLVM, and leaves no unfinished output file.
pub(crate) fn exit_with_failure() -> ! {
    ffi::remove_unfinished_files();
    std::process::exit(1)
}

/// Reports an error. opt exits inside this call, while clang carries on and fails at the end.
pub(crate) fn error(module: Module, place: Option<Instruction>, message: &str) {
    match place {
        Some(place) => unsafe { ffi::report_at(place.raw().cast(), true, message) },
        None => unsafe { ffi::report_in_module(module.0.cast(), message) },
    }
}

pub(crate) fn warning(place: Instruction, message: &str) {
    unsafe { ffi::report_at(place.raw().cast(), false, message) }
}

pub(crate) fn wants_remarks(module: Module) -> bool {
    unsafe { ffi::wants_remarks(module.0.cast()) }
}

pub(crate) fn remark(place: Instruction, passed: bool, pass: &str, name: &str, message: &str) {
    unsafe { ffi::remark_at(place.raw().cast(), passed, pass, name, message) }
}
