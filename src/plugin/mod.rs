//! The border with the host: loading, scheduling passes, and keeping failures on our side.

#[cfg(feature = "llvm18")]
mod through_llvm_plugin;
#[cfg(not(feature = "llvm18"))]
mod through_shim;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[cfg(feature = "llvm18")]
use self::through_llvm_plugin as adaptor;
#[cfg(not(feature = "llvm18"))]
use self::through_shim as adaptor;
use crate::diagnostic::{Refusal, Reporter};
use crate::ffi;
use crate::ir::{Function, Module, ModuleRef, host};
use crate::options::{Request, Stage};
use crate::passes::{AROUND_SPLIT, Changed, PASSES, PEEPHOLES, Pass, Split};

// `-fplugin=` and `-load=` call nothing in the library before the command line is parsed.
// SAFETY: the loader calls each entry of this section once, as a C function.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    require_our_llvm();
    PASSES.iter().for_each(|pass| (pass.register_options)());
    host::extend_clang();
    adaptor::on_load();
}

/// Ends the process in another LLVM, where any further call may crash, and no interface is known to
/// carry an error back.
fn require_our_llvm() {
    let ours = env!("WASMLOWER_LLVM_MAJOR");
    let (theirs, remedy) = match host::llvm_major() {
        Some(major) if major.to_string() == ours => return,
        Some(major @ 18..=22) => (major.to_string(), format!("load the build for LLVM {major}")),
        other => (
            other.map_or("15 or older".to_owned(), |major| major.to_string()),
            format!("use the tools of LLVM {ours}"),
        ),
    };
    eprintln!(
        "error: libwasmlower.so was built for LLVM {ours}, but this program uses LLVM {theirs}; {remedy}"
    );
    host::exit_with_failure();
}

/// An extension point of the host's pipelines.
#[derive(Clone, Copy)]
enum Point {
    Start,
    EarlySimplification,
    FullLinkStart,
    OptimizerLast,
}

/// What one of the host's pass builders has shown of its pipeline.
#[derive(Default)]
pub(crate) struct Pipeline {
    has_started: Cell<bool>,
}

impl Pipeline {
    fn passes_at(&self, point: Point, optimizing: bool) -> impl Iterator<Item = Scheduled> + use<> {
        let stage = match point {
            Point::Start => {
                self.has_started.set(true);
                Some(Stage::Start)
            }
            // ThinLTO's link has no point of its own, but is the only pipeline that lacks a start.
            Point::EarlySimplification => (!self.has_started.get()).then_some(Stage::LinkStart),
            Point::FullLinkStart => Some(Stage::LinkStart),
            Point::OptimizerLast => Some(Stage::OptimizerLast),
        };
        stage.into_iter().flat_map(move |stage| Scheduled::at(stage, optimizing))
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

/// Registers our passes, unless the builder has them, as it does when two config files name us.
///
/// # Safety
///
/// `builder` must be the host's live `PassBuilder`.
unsafe fn register(builder: *mut ffi::PassBuilder) {
    // SAFETY: each needs only that.
    unsafe {
        if !ffi::knows_pass(builder, PASSES[0].name) {
            adaptor::hook_modules(builder);
            hook_functions(builder);
        }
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
            PEEPHOLES.iter().fold(false, |changed, &(name, run)| {
                let result = on_function(raw, name, |function| Ok(run(function)));
                changed || !matches!(result, Some(Changed::No))
            })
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
