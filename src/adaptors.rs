//! Our passes as LLVM's pass managers see them. `cpp-shim/plugin/adaptors.cpp` has the other half.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};

use wasmlower_passes::{FUNCTION_STEPS, FunctionStep, Hook, PASSES, Preserves, Stage};

pub(crate) use self::bridge::{ModulePassManager, PassBuilder, hook_code_generators};
#[cfg(not(feature = "llvm18"))]
pub(crate) use self::bridge::{plugin_api_version, register_module_callbacks};
use crate::schedule::{Pipeline, Point, Scheduled};
use crate::{options, run};

/// Whether the host has asked for our passes, and so runs them in its pipelines.
static IS_PASS_PLUGIN: AtomicBool = AtomicBool::new(false);

#[allow(clippy::missing_safety_doc, unreachable_pub)]
#[cxx::bridge(namespace = "wasmlower")]
mod bridge {
    enum Point {
        Start,
        EarlySimplification,
        FullLinkStart,
        OptimizerLast,
    }

    enum Hook {
        BeforeSimplification,
        Peephole,
        BeforeSplit,
        AfterSplit,
    }

    /// The analyses that are still right after a pass has run.
    enum Preserved {
        All,
        AllButMemorySsa,
        ControlFlow,
        Nothing,
    }

    #[namespace = "llvm"]
    unsafe extern "C++" {
        type Function = wasmlower_ir::RawFunction;
        type Module = wasmlower_ir::RawModule;
        type FunctionPassManager;
        type ModulePassManager;
        type PassBuilder;
    }

    unsafe extern "C++" {
        include!("plugin/adaptors.h");

        #[cfg(not(feature = "llvm18"))]
        #[cxx_name = "pluginApiVersion"]
        fn plugin_api_version() -> u32;
        #[cxx_name = "knowsPass"]
        fn knows_pass(builder: Pin<&mut PassBuilder>, name: &str) -> bool;
        /// Has `-print-after=PASS` and its like select what runs under `name`.
        #[cxx_name = "registerName"]
        fn register_name(builder: Pin<&mut PassBuilder>, name: &'static str, pass: &'static str);
        /// Has the builder call `add_named_pass` and `add_passes_at`.
        #[cfg(not(feature = "llvm18"))]
        #[cxx_name = "registerModuleCallbacks"]
        fn register_module_callbacks(builder: Pin<&mut PassBuilder>, pipeline: Box<Pipeline>);
        /// Has the builder call `add_named_step` and `add_steps_at`.
        #[cxx_name = "registerFunctionCallbacks"]
        fn register_function_callbacks(builder: Pin<&mut PassBuilder>);
        /// Has each code generator for Wasm call `enter_code_generator`, and run what that returns.
        /// wasm-ld takes no pass plugin, so this is our only way into it. Has no effect before LLVM 21.
        #[cxx_name = "hookCodeGenerators"]
        fn hook_code_generators();

        #[cxx_name = "addPass"]
        fn add_pass(passes: Pin<&mut ModulePassManager>, pass: Box<ModulePass>);
        #[cxx_name = "addPass"]
        fn add_step(passes: Pin<&mut FunctionPassManager>, step: Box<FunctionPass>);
    }

    extern "Rust" {
        type Pipeline;

        #[cxx_name = "addNamedPass"]
        fn add_named_pass(text: &str, passes: Pin<&mut ModulePassManager>) -> bool;
        #[cxx_name = "addPassesAt"]
        fn add_passes_at_raw_point(
            pipeline: &Pipeline,
            point: Point,
            optimizing: bool,
            passes: Pin<&mut ModulePassManager>,
        );
        #[cxx_name = "addNamedStep"]
        fn add_named_step(text: &str, passes: Pin<&mut FunctionPassManager>) -> bool;
        #[cxx_name = "addStepsAt"]
        fn add_steps_at(hook: Hook, passes: Pin<&mut FunctionPassManager>);
        #[cxx_name = "enterCodeGenerator"]
        fn enter_code_generator(optimizing: bool) -> Vec<ModulePass>;

        type ModulePass;

        fn name(self: &ModulePass) -> &'static str;
        fn spelling(self: &ModulePass) -> String;
        unsafe fn run(self: &ModulePass, module: *mut Module) -> Preserved;

        type FunctionPass;

        fn name(self: &FunctionPass) -> &'static str;
        #[cxx_name = "isRequired"]
        fn is_required(self: &FunctionPass) -> bool;
        #[cxx_name = "appliesTo"]
        unsafe fn applies_to(self: &FunctionPass, function: *mut Function) -> bool;
        unsafe fn run(self: &FunctionPass, function: *mut Function) -> Preserved;
    }
}

/// Registers everything but the module passes, which `register_modules` must. It does nothing if the
/// builder has our passes already, as it does when two config files name us.
pub(crate) fn register(
    mut builder: Pin<&mut PassBuilder>,
    register_modules: impl FnOnce(Pin<&mut PassBuilder>),
) {
    if bridge::knows_pass(builder.as_mut(), PASSES[0].name) {
        return;
    }
    let passes = PASSES.iter().map(|pass| (pass.name, pass.name));
    for (name, pass) in passes.chain(FUNCTION_STEPS.iter().map(|step| (step.name, step.pass.name)))
    {
        bridge::register_name(builder.as_mut(), name, pass);
    }
    register_modules(builder.as_mut());
    bridge::register_function_callbacks(builder);
}

pub(crate) fn note_loaded_as_pass_plugin() {
    IS_PASS_PLUGIN.store(true, Ordering::Relaxed);
}

/// Tells whether `text` names one of our passes.
pub(crate) fn add_named_pass(text: &str, passes: Pin<&mut ModulePassManager>) -> bool {
    let Some(pass) = Scheduled::named(text) else { return false };
    bridge::add_pass(passes, Box::new(ModulePass(pass)));
    true
}

pub(crate) fn add_passes_at(
    pipeline: &Pipeline,
    point: Point,
    optimizing: bool,
    mut passes: Pin<&mut ModulePassManager>,
) {
    for pass in pipeline.passes_at(point, optimizing) {
        bridge::add_pass(passes.as_mut(), Box::new(ModulePass(pass)));
    }
}

fn add_passes_at_raw_point(
    pipeline: &Pipeline,
    point: bridge::Point,
    optimizing: bool,
    passes: Pin<&mut ModulePassManager>,
) {
    let point = match point {
        bridge::Point::Start => Point::Start,
        bridge::Point::EarlySimplification => Point::EarlySimplification,
        bridge::Point::FullLinkStart => Point::FullLinkStart,
        _ => Point::OptimizerLast,
    };
    add_passes_at(pipeline, point, optimizing, passes);
}

fn add_named_step(text: &str, passes: Pin<&mut bridge::FunctionPassManager>) -> bool {
    let Some(step) = FUNCTION_STEPS.iter().find(|step| step.name == text) else { return false };
    bridge::add_step(passes, Box::new(FunctionPass(step)));
    true
}

fn add_steps_at(hook: bridge::Hook, mut passes: Pin<&mut bridge::FunctionPassManager>) {
    let hook = match hook {
        bridge::Hook::BeforeSimplification => Hook::BeforeSimplification,
        bridge::Hook::BeforeSplit => Hook::BeforeSplit,
        bridge::Hook::AfterSplit => Hook::AfterSplit,
        _ => Hook::Peephole,
    };
    for step in FUNCTION_STEPS.iter().filter(|step| step.hook == hook) {
        bridge::add_step(passes.as_mut(), Box::new(FunctionPass(step)));
    }
}

fn enter_code_generator(optimizing: bool) -> Vec<ModulePass> {
    if IS_PASS_PLUGIN.load(Ordering::Relaxed) {
        return Vec::new();
    }
    // The backend reads this flag before we see the module, too early for a pass to ask for it.
    if options::llvm_flags().requirements().wasm_exceptions {
        options::force_wasm_exceptions();
    }
    Scheduled::at(Stage::CodeGenerator, optimizing).into_iter().map(ModulePass).collect()
}

struct ModulePass(Scheduled);

impl ModulePass {
    fn name(&self) -> &'static str {
        self.0.pass.name
    }

    fn spelling(&self) -> String {
        self.0.spelling()
    }

    unsafe fn run(&self, module: *mut bridge::Module) -> bridge::Preserved {
        // SAFETY: the pass manager lends us the module for this call.
        let was_edited = unsafe { run::on_module(&self.0, module) };
        if was_edited { bridge::Preserved::Nothing } else { bridge::Preserved::All }
    }
}

struct FunctionPass(&'static FunctionStep);

impl FunctionPass {
    fn name(&self) -> &'static str {
        self.0.name
    }

    fn is_required(&self) -> bool {
        self.0.is_required
    }

    unsafe fn applies_to(&self, function: *mut bridge::Function) -> bool {
        // SAFETY: the pass manager lends us the function for this call.
        unsafe { run::applies_to(self.0, function) }
    }

    unsafe fn run(&self, function: *mut bridge::Function) -> bridge::Preserved {
        // SAFETY: the pass manager lends us the function for this call.
        let was_edited = unsafe { run::on_function(self.0, function) };
        match self.0.preserves {
            Preserves::AllButMemorySsa if was_edited => bridge::Preserved::AllButMemorySsa,
            Preserves::ControlFlow if was_edited => bridge::Preserved::ControlFlow,
            _ => bridge::Preserved::All,
        }
    }
}
