//! Registration with LLVM 19 and later, through `cpp-shim/plugin.cpp`.

use std::ffi::c_char;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Changed, Pipeline, Point, Scheduled, Stage};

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

    #[namespace = "llvm"]
    unsafe extern "C++" {
        type Module = crate::ffi::Module;
        type PassBuilder = crate::ffi::PassBuilder;
    }

    unsafe extern "C++" {
        include!("wasmlower/cpp-shim/plugin.h");

        type PassManager;

        #[cxx_name = "pluginApiVersion"]
        fn plugin_api_version() -> u32;
        /// Has the builder call `add_named` and `add_at`.
        #[cxx_name = "registerCallbacks"]
        unsafe fn register_callbacks(builder: *mut PassBuilder, pipeline: Box<Pipeline>);
        /// Has each code generator for Wasm call `enter_code_generator`, and if that is true,
        /// `run_in_code_generator`. Has no effect before LLVM 21.
        #[cxx_name = "hookCodeGenerators"]
        fn hook_code_generators();
        #[cxx_name = "addPass"]
        fn add_pass(passes: Pin<&mut PassManager>, pass: Box<Scheduled>);
    }

    extern "Rust" {
        type Pipeline;
        type Scheduled;

        fn spelling(self: &Scheduled) -> String;
        #[cxx_name = "addNamed"]
        fn add_named(text: String, passes: Pin<&mut PassManager>) -> bool;
        #[cxx_name = "addAt"]
        fn add_at(
            pipeline: &Pipeline,
            point: Point,
            optimizing: bool,
            passes: Pin<&mut PassManager>,
        );
        #[cxx_name = "enterCodeGenerator"]
        fn enter_code_generator() -> bool;
        #[cxx_name = "runInCodeGenerator"]
        unsafe fn run_in_code_generator(optimizing: bool, module: *mut Module) -> bool;
        #[cxx_name = "runScheduled"]
        unsafe fn run_scheduled(pass: &Scheduled, module: *mut Module) -> bool;
    }
}

/// `llvm::PassPluginLibraryInfo`. It is made in Rust because rustc exports only Rust's symbols.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut bridge::PassBuilder),
    #[cfg(feature = "llvm22")]
    before_code_generation: Option<extern "C" fn()>,
}

// SAFETY: the host looks this name up in our library alone.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    unsafe extern "C" fn register(builder: *mut bridge::PassBuilder) {
        // SAFETY: the host passes its live builder.
        unsafe { super::register(builder) }
    }

    IS_PASS_PLUGIN.store(true, Ordering::Relaxed);
    PluginInfo {
        api_version: bridge::plugin_api_version(),
        name: c"wasmlower".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        #[cfg(feature = "llvm22")]
        before_code_generation: None,
    }
}

/// # Safety
///
/// `builder` must be the host's live `PassBuilder`.
pub(super) unsafe fn hook_modules(builder: *mut bridge::PassBuilder) {
    unsafe { bridge::register_callbacks(builder, Box::default()) }
}

impl Scheduled {
    /// The pass as `-print-pipeline-passes` shows it.
    fn spelling(&self) -> String {
        match self.request.parameters() {
            [] => self.pass.name.to_owned(),
            parameters => format!("{}<{}>", self.pass.name, parameters.join(";")),
        }
    }
}

fn add_named(text: String, passes: Pin<&mut bridge::PassManager>) -> bool {
    Scheduled::named(&text).map(|pass| bridge::add_pass(passes, Box::new(pass))).is_some()
}

fn add_at(
    pipeline: &Pipeline,
    point: bridge::Point,
    optimizing: bool,
    mut passes: Pin<&mut bridge::PassManager>,
) {
    let point = match point {
        bridge::Point::Start => Point::Start,
        bridge::Point::EarlySimplification => Point::EarlySimplification,
        bridge::Point::FullLinkStart => Point::FullLinkStart,
        _ => Point::OptimizerLast,
    };
    for pass in pipeline.passes_at(point, optimizing) {
        bridge::add_pass(passes.as_mut(), Box::new(pass));
    }
}

/// wasm-ld takes no pass plugin, so its code generator is our only way in.
pub(super) fn on_load() {
    bridge::hook_code_generators();
}

fn enter_code_generator() -> bool {
    let is_only_chance = !IS_PASS_PLUGIN.load(Ordering::Relaxed);
    if is_only_chance {
        crate::passes::prepare_code_generator();
    }
    is_only_chance
}

unsafe fn run_in_code_generator(optimizing: bool, module: *mut bridge::Module) -> bool {
    let passes = Scheduled::at(Stage::CodeGenerator, optimizing);
    // SAFETY: the pass manager lends us the module for this call.
    passes.filter(|pass| unsafe { run_scheduled(pass, module) }).count() > 0
}

unsafe fn run_scheduled(pass: &Scheduled, module: *mut bridge::Module) -> bool {
    // SAFETY: the pass manager lends us the module for this call.
    unsafe { pass.run(module.cast()) == Changed::Yes }
}
