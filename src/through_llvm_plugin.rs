//! The entry point for LLVM 18, the newest that the llvm-plugin crate supports.

use std::ffi::c_void;
use std::pin::Pin;
use std::ptr;
use std::rc::Rc;

use llvm_plugin::{
    ModulePassManager, OptimizationLevel, PassBuilder, PassPluginLibraryInfo, PipelineParsing,
};

use crate::adaptors;
use crate::schedule::{Pipeline, Point};

// llvm-plugin's macro would write this, but keeps the builder's address to itself.
// SAFETY: the host looks this name up in our library alone.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PassPluginLibraryInfo {
    unsafe extern "C" fn registrar(builder: *mut c_void) {
        // SAFETY: the host passes its live builder, which does not move.
        let builder = unsafe { Pin::new_unchecked(&mut *builder.cast()) };
        adaptors::register(builder, register_modules);
    }

    adaptors::note_loaded_as_pass_plugin();
    PassPluginLibraryInfo {
        api_version: llvm_plugin::get_llvm_plugin_api_version__(),
        plugin_name: c"wasmlower".as_ptr().cast(),
        plugin_version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr(),
        plugin_registrar: registrar,
    }
}

fn register_modules(builder: Pin<&mut adaptors::PassBuilder>) {
    // SAFETY: the builder is live, and llvm-plugin does not move it.
    let mut builder =
        unsafe { PassBuilder::from_raw(ptr::from_mut(builder.get_unchecked_mut()).cast()) };
    builder.add_module_pipeline_parsing_callback(|text, passes| {
        let is_ours = adaptors::add_named_pass(text, unwrap(passes));
        if is_ours { PipelineParsing::Parsed } else { PipelineParsing::NotParsed }
    });
    let pipeline: Rc<Pipeline> = Rc::default();
    let adding_at = |point: Point| {
        let pipeline = Rc::clone(&pipeline);
        move |passes: &mut ModulePassManager, level: OptimizationLevel| {
            let optimizing = !matches!(level, OptimizationLevel::O0);
            adaptors::add_passes_at(&pipeline, point, optimizing, unwrap(passes));
        }
    };
    builder.add_pipeline_start_ep_callback(adding_at(Point::Start));
    builder.add_pipeline_early_simplification_ep_callback(adding_at(Point::EarlySimplification));
    builder.add_full_lto_early_ep_callback(adding_at(Point::FullLinkStart));
    builder.add_optimizer_last_ep_callback(adding_at(Point::OptimizerLast));
}

/// LLVM's own pass manager. A pass that llvm-plugin adds to it has no name, and is optional, so that
/// `-opt-bisect-limit` would skip a lowering that the program needs.
fn unwrap(passes: &mut ModulePassManager) -> Pin<&mut adaptors::ModulePassManager> {
    const { assert!(size_of::<ModulePassManager>() == size_of::<*mut c_void>()) };
    // SAFETY: the wrapper's one field is a pointer to the live pass manager, and fills it.
    unsafe { Pin::new_unchecked(&mut **ptr::from_mut(passes).cast::<*mut _>()) }
}
