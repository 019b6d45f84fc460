//! The border with the host: loading, scheduling passes, and keeping failures on our side.

#[cfg(feature = "llvm18")]
mod through_llvm_plugin;
#[cfg(not(feature = "llvm18"))]
mod through_shim;

use std::panic::{AssertUnwindSafe, catch_unwind};

use once_cell::sync::Lazy;

#[cfg(feature = "llvm18")]
use self::through_llvm_plugin as adaptor;
#[cfg(not(feature = "llvm18"))]
use self::through_shim as adaptor;
use crate::diagnostic::{Refusal, Reporter};
use crate::ffi;
use crate::ir::{Function, Module, ModuleRef, host};
use crate::options::{Request, Stage};
use crate::passes::{AROUND_SPLIT, Changed, PASSES, PEEPHOLE, Pass, Split};

/// Registers our options, unless the host is another LLVM than ours, where that would crash.
static SETUP: Lazy<Result<(), String>> = Lazy::new(|| {
    let (ours, theirs) = (env!("WASMLOWER_LLVM_MAJOR"), host::llvm_major().to_string());
    if ours != theirs {
        return Err(format!(
            "libwasmlower.so was built for LLVM {ours}, but this program uses LLVM {theirs}; \
             load the one that `scripts/build {theirs}` makes"
        ));
    }
    PASSES.iter().for_each(|pass| (pass.register_options)());
    host::register_clang_attribute();
    adaptor::on_load();
    Ok(())
});

// `-fplugin=` and `-load=` call nothing in the library before the command line is parsed.
// SAFETY: the loader calls each entry of this section once, as a C function.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        Lazy::force(&SETUP);
    }
    on_load
};

/// Ends the process in the wrong LLVM, where no interface is known to carry an error back.
fn require_our_llvm() {
    if let Err(message) = &*SETUP {
        eprintln!("error: {message}");
        std::process::exit(1);
    }
}

/// A pass that has its place in a pipeline.
pub(crate) struct Scheduled {
    pass: &'static Pass,
    request: Request,
}

impl Scheduled {
    /// The pass that `text` names in `-passes=`, if it is one of ours.
    fn named(text: &str) -> Option<Self> {
        PASSES
            .iter()
            .find_map(|pass| Some(Self { pass, request: Request::parse(text, pass.name)? }))
    }

    fn at(stage: Stage, optimizing: bool) -> impl Iterator<Item = Self> {
        let passes = PASSES.iter().filter(move |pass| pass.stages.contains(&stage));
        passes.map(move |pass| Self { pass, request: Request::Pipeline { stage, optimizing } })
    }

    /// # Safety
    ///
    /// `raw` must be a live module that nothing else uses during the call.
    unsafe fn run(&self, raw: ModuleRef) -> Changed {
        // SAFETY: no handle outlives this call.
        let module = unsafe { Module::new(raw) };
        let reporter = Reporter::new(module, self.pass.name);
        let run = || (self.pass.run)(module, &self.request, &reporter);
        without_panic(run).unwrap_or_else(|refusal| {
            refusal.report(module, self.pass.name);
            // clang goes on to generate code that it will discard, and its backend crashes on
            // much of what we refuse.
            module.clear();
            Changed::Yes
        })
    }
}

/// Adds the hooks that llvm-plugin has no extension point for, on every LLVM alike.
///
/// # Safety
///
/// `builder` must be the host's live `PassBuilder`.
unsafe fn hook_functions(builder: *mut ffi::PassBuilder) {
    /// `None` if the pass refused, which has been reported.
    unsafe fn on_function<T>(
        raw: *mut ffi::Function,
        name: &str,
        run: impl FnOnce(Function) -> Result<T, Refusal>,
    ) -> Option<T> {
        // SAFETY: the pass manager lends us the function for this call.
        let function = unsafe { Function::from_host(raw) };
        without_panic(|| run(function)).map_err(|e| e.report(function.module(), name)).ok()
    }
    // SAFETY: both hooks accept any live function.
    unsafe {
        ffi::hook_peepholes(builder, |raw| {
            let (name, run) = PEEPHOLE;
            !matches!(on_function(raw, name, |function| Ok(run(function))), Some(Changed::No))
        });
        ffi::hook_coroutine_splitter(builder, |raw, is_after| {
            let (name, run) = AROUND_SPLIT;
            let split = if is_after { Split::After } else { Split::Before };
            on_function(raw, name, |function| run(function, split));
        });
    }
}

fn without_panic<T>(run: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Err(Refusal::new("internal error, described above", "please report it with this file"))
    })
}
