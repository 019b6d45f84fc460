//! Registration with LLVM 18, the newest that llvm-plugin supports.

use std::ffi::c_void;
use std::rc::Rc;

use llvm_plugin::inkwell::module::Module;
use llvm_plugin::{
    LlvmModulePass, ModuleAnalysisManager, ModulePassManager, OptimizationLevel, PassBuilder,
    PassPluginLibraryInfo, PipelineParsing, PreservedAnalyses,
};

use super::{Changed, Pipeline, Point, Scheduled};
use crate::ffi;

// llvm-plugin's macro would write this, but keeps the builder's address to itself.
// SAFETY: the host looks this name up in our library alone.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PassPluginLibraryInfo {
    unsafe extern "C" fn registrar(builder: *mut c_void) {
        // SAFETY: the host passes its live builder.
        unsafe { super::register(builder.cast()) }
    }

    PassPluginLibraryInfo {
        api_version: llvm_plugin::get_llvm_plugin_api_version__(),
        plugin_name: c"wasmlower".as_ptr().cast(),
        plugin_version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr(),
        plugin_registrar: registrar,
    }
}

/// # Safety
///
/// `builder` must be the host's live `PassBuilder`.
pub(super) unsafe fn hook_modules(builder: *mut ffi::PassBuilder) {
    let mut builder = unsafe { PassBuilder::from_raw(builder.cast()) };
    builder.add_module_pipeline_parsing_callback(|text, passes| match Scheduled::named(text) {
        Some(pass) => {
            passes.add_pass(pass);
            PipelineParsing::Parsed
        }
        None => PipelineParsing::NotParsed,
    });
    let pipeline: Rc<Pipeline> = Rc::default();
    let adding_at = |point: Point| {
        let pipeline = Rc::clone(&pipeline);
        move |passes: &mut ModulePassManager, level: OptimizationLevel| {
            let optimizing = !matches!(level, OptimizationLevel::O0);
            pipeline.passes_at(point, optimizing).for_each(|pass| passes.add_pass(pass));
        }
    };
    builder.add_pipeline_start_ep_callback(adding_at(Point::Start));
    builder.add_pipeline_early_simplification_ep_callback(adding_at(Point::EarlySimplification));
    builder.add_full_lto_early_ep_callback(adding_at(Point::FullLinkStart));
    builder.add_optimizer_last_ep_callback(adding_at(Point::OptimizerLast));
}

/// LLVM 18 has no hook in its code generator.
pub(super) fn on_load() {}

impl LlvmModulePass for Scheduled {
    fn run_pass(&self, module: &mut Module<'_>, _: &ModuleAnalysisManager) -> PreservedAnalyses {
        // SAFETY: the pass manager lends us the module for this call.
        match unsafe { self.run(module.as_mut_ptr()) } {
            Changed::Yes => PreservedAnalyses::None,
            Changed::No => PreservedAnalyses::All,
        }
    }
}
