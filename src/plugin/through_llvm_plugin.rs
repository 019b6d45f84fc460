//! Registration with LLVM 18, the newest that llvm-plugin supports.

use llvm_plugin::inkwell::module::Module;
use llvm_plugin::{
    LlvmModulePass, ModuleAnalysisManager, OptimizationLevel, PassBuilder, PipelineParsing,
    PreservedAnalyses,
};

use super::{Changed, Scheduled};

#[llvm_plugin::plugin(name = "wasmlower", version = "0.1.0")]
fn register(builder: &mut PassBuilder) {
    super::require_our_llvm();
    builder.add_module_pipeline_parsing_callback(|text, passes| match Scheduled::named(text) {
        Some(pass) => {
            passes.add_pass(pass);
            PipelineParsing::Parsed
        }
        None => PipelineParsing::NotParsed,
    });
    builder.add_optimizer_last_ep_callback(|passes, level| {
        let optimizing = !matches!(level, OptimizationLevel::O0);
        Scheduled::at_optimizer_last(optimizing).for_each(|pass| passes.add_pass(pass));
    });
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
