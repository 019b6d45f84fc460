//! What a module's context offers for talking to the user: errors, warnings, remarks, statistics and
//! `-opt-bisect-limit`.

use crate::ffi;
use crate::handle::{Instruction, Module};

/// Reports an error. opt exits inside this call, while clang carries on and fails at the end.
pub fn error(module: Module, place: Option<Instruction>, message: &str) {
    match place {
        Some(place) => unsafe { ffi::report_at(place.raw().cast(), true, message) },
        None => unsafe { ffi::report_in_module(module.raw().cast(), message) },
    }
}

pub fn warning(place: Instruction, message: &str) {
    unsafe { ffi::report_at(place.raw().cast(), false, message) }
}

pub fn wants_remarks(module: Module) -> bool {
    unsafe { ffi::wants_remarks(module.raw().cast()) }
}

pub fn remark(place: Instruction, passed: bool, pass: &str, name: &str, message: &str) {
    unsafe { ffi::remark_at(place.raw().cast(), passed, pass, name, message) }
}

pub use crate::ffi::add_to_statistic;

/// Whether `-opt-bisect-limit` lets an optional step run. `describe` returns the names of the step and
/// of what it would run on.
pub fn may_run_step(module: Module, describe: impl FnOnce() -> (String, String)) -> bool {
    if !unsafe { ffi::is_bisecting(module.raw().cast()) } {
        return true;
    }
    let (step, subject) = describe();
    unsafe { ffi::may_run_step(module.raw().cast(), &step, &subject) }
}
