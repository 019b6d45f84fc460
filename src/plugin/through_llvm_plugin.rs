//! Registration with LLVM 18, the newest that llvm-plugin supports.

use std::cell::Cell;
use std::ffi::c_void;
use std::rc::Rc;

use llvm_plugin::inkwell::module::Module;
use llvm_plugin::{
    LlvmModulePass, ModuleAnalysisManager, ModulePassManager, OptimizationLevel, PassBuilder,
    PassPluginLibraryInfo, PipelineParsing, PreservedAnalyses,
};

use super::{Changed, Scheduled, Stage};

// llvm-plugin's macro would write this, but keeps the builder's address to itself.
// SAFETY: the host looks this name up in our library alone.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PassPluginLibraryInfo {
    unsafe extern "C" fn registrar(builder: *mut c_void) {
        // SAFETY: the host passes its live builder.
        unsafe {
            register(&mut PassBuilder::from_raw(builder));
            super::hook_functions(builder.cast());
        }
    }

    super::require_our_llvm();
    PassPluginLibraryInfo {
        api_version: llvm_plugin::get_llvm_plugin_api_version__(),
        plugin_name: c"wasmlower".as_ptr().cast(),
        plugin_version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr(),
        plugin_registrar: registrar,
    }
}

fn register(builder: &mut PassBuilder) {
    builder.add_module_pipeline_parsing_callback(|text, passes| match Scheduled::named(text) {
        Some(pass) => {
            passes.add_pass(pass);
            PipelineParsing::Parsed
        }
        None => PipelineParsing::NotParsed,
    });
    // ThinLTO's link has no point of its own, but is the only pipeline that lacks a start.
    let has_started = Rc::new(Cell::new(false));
    let started = Rc::clone(&has_started);
    builder.add_pipeline_start_ep_callback(move |passes, level| {
        started.set(true);
        add(Stage::Start, passes, level);
    });
    builder.add_pipeline_early_simplification_ep_callback(move |passes, level| {
        if !has_started.get() {
            add(Stage::LinkStart, passes, level);
        }
    });
    builder.add_full_lto_early_ep_callback(|passes, level| add(Stage::LinkStart, passes, level));
    builder
        .add_optimizer_last_ep_callback(|passes, level| add(Stage::OptimizerLast, passes, level));
}

/// LLVM 18 has no hook in its code generator.
pub(super) fn on_load() {}

fn add(stage: Stage, passes: &mut ModulePassManager, level: OptimizationLevel) {
    let optimizing = !matches!(level, OptimizationLevel::O0);
    Scheduled::at(stage, optimizing).for_each(|pass| passes.add_pass(pass));
}

impl LlvmModulePass for Scheduled {
    fn run_pass(&self, module: &mut Module<'_>, _: &ModuleAnalysisManager) -> PreservedAnalyses {
        // SAFETY: the pass manager lends us the module for this call.
        match unsafe { self.run(module.as_mut_ptr()) } {
            Changed::Yes => PreservedAnalyses::None,
            Changed::No => PreservedAnalyses::All,
        }
    }
}
