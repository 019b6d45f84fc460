//! Running a pass on what LLVM lends us. A refusal or a panic becomes an ordinary error here.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wasmlower_ir::{Checkpoint, Function, Module, RawFunction, RawModule};
use wasmlower_passes::{FunctionStep, Refusal};

use crate::schedule::Scheduled;
use crate::{ffi, options};

/// Tells whether the module was edited.
///
/// # Safety
///
/// `raw` must be a live module that nothing else uses during the call.
pub(crate) unsafe fn on_module(
    Scheduled { pass, request }: &Scheduled,
    raw: *mut RawModule,
) -> bool {
    let run = |module: Module| {
        let mut config = options::config_for(pass)?;
        config.unwind.llvm_flags = options::llvm_flags();
        // SAFETY: the module is live.
        config.fiber.has_intel_syntax = unsafe { ffi::writes_intel_syntax(raw) };
        if pass.run(module, &config, request)?.wasm_exceptions {
            options::force_wasm_exceptions();
            ffi::enable_wasm_exception_model();
        }
        Ok(())
    };
    let run_or_report = |module: Module| {
        if let Err(refusal) = without_panic(|| run(module)) {
            refusal.report(module, pass.name);
            // clang goes on to generate code that it will discard, and its backend crashes on much
            // of what we refuse.
            module.clear();
        }
    };
    let start = Checkpoint::now();
    // SAFETY: no handle outlives the closure.
    unsafe { Module::borrow(raw, run_or_report) };
    start.was_edited_since()
}

/// # Safety
///
/// `raw` must be a live function whose module nothing else uses during the call.
pub(crate) unsafe fn applies_to(step: &FunctionStep, raw: *mut RawFunction) -> bool {
    // After a panic, running the step is the way to report it.
    let applies = |function| without_panic(|| Ok(step.applies_to(function))).unwrap_or(true);
    // SAFETY: no handle outlives the closure.
    unsafe { Function::borrow(raw, applies) }
}

/// Tells whether the function was edited.
///
/// # Safety
///
/// As for [`applies_to`].
pub(crate) unsafe fn on_function(step: &FunctionStep, raw: *mut RawFunction) -> bool {
    let run_or_report = |function: Function| {
        let run = || options::config_for(step.pass).map(|config| step.run(function, &config));
        if let Err(refusal) = without_panic(run) {
            refusal.report(function.module(), step.pass.name);
        }
    };
    let start = Checkpoint::now();
    // SAFETY: no handle outlives the closure.
    unsafe { Function::borrow(raw, run_or_report) };
    start.was_edited_since()
}

fn without_panic<T>(run: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Err(Refusal::new("internal error, described above", "please report it with this file"))
    })
}
