//! The entry point for LLVM 19 and later, which registers the passes through the shim alone.

use std::ffi::c_char;
use std::pin::Pin;

use crate::adaptors::{self, PassBuilder};

/// `llvm::PassPluginLibraryInfo`. It is made in Rust because rustc exports only Rust's symbols.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(Pin<&mut PassBuilder>),
    #[cfg(plugin_api_2)]
    before_code_generation: Option<extern "C" fn()>,
}

// SAFETY: the host looks this name up in our library alone.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn register(builder: Pin<&mut PassBuilder>) {
        adaptors::register(builder, |builder| {
            adaptors::register_module_callbacks(builder, Box::default());
        });
    }

    adaptors::note_loaded_as_pass_plugin();
    PluginInfo {
        api_version: adaptors::plugin_api_version(),
        name: c"wasmlower".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        #[cfg(plugin_api_2)]
        before_code_generation: None,
    }
}
