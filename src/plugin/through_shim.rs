//! Registration with LLVM 19 and later, through `cpp-shim/plugin.cpp`.

use std::ffi::c_char;
use std::pin::Pin;

use super::{Changed, Scheduled};

#[allow(clippy::missing_safety_doc, unreachable_pub)]
#[cxx::bridge(namespace = "wasmlower")]
mod bridge {
    #[namespace = "llvm"]
    unsafe extern "C++" {
        type Module = crate::ffi::Module;
        type PassBuilder;
    }

    unsafe extern "C++" {
        include!("wasmlower/cpp-shim/plugin.h");

        type PassManager;

        #[cxx_name = "pluginApiVersion"]
        fn plugin_api_version() -> u32;
        /// Has the builder call `add_named` and `add_optimizer_last`.
        #[cxx_name = "registerCallbacks"]
        fn register_callbacks(builder: Pin<&mut PassBuilder>);
        #[cxx_name = "addPass"]
        fn add_pass(passes: Pin<&mut PassManager>, pass: Box<Scheduled>);
    }

    extern "Rust" {
        type Scheduled;

        fn spelling(self: &Scheduled) -> String;
        #[cxx_name = "addNamed"]
        fn add_named(text: String, passes: Pin<&mut PassManager>) -> bool;
        #[cxx_name = "addOptimizerLast"]
        fn add_optimizer_last(optimizing: bool, passes: Pin<&mut PassManager>);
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
    register: extern "C" fn(Pin<&mut bridge::PassBuilder>),
    #[cfg(feature = "llvm22")]
    before_code_generation: Option<extern "C" fn()>,
}

// SAFETY: the host looks this name up in our library alone.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn register(builder: Pin<&mut bridge::PassBuilder>) {
        bridge::register_callbacks(builder);
    }

    super::require_our_llvm();
    PluginInfo {
        api_version: bridge::plugin_api_version(),
        name: c"wasmlower".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        #[cfg(feature = "llvm22")]
        before_code_generation: None,
    }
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

fn add_optimizer_last(optimizing: bool, mut passes: Pin<&mut bridge::PassManager>) {
    for pass in Scheduled::at_optimizer_last(optimizing) {
        bridge::add_pass(passes.as_mut(), Box::new(pass));
    }
}

unsafe fn run_scheduled(pass: &Scheduled, module: *mut bridge::Module) -> bool {
    // SAFETY: the pass manager lends us the module for this call.
    unsafe { pass.run(module.cast()) == Changed::Yes }
}
