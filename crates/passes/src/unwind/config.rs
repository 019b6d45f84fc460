//! The settings of one run of the pass, which `choice` derives from the options.

use std::collections::HashSet;
use std::path::PathBuf;

use wasmlower_ir::{Function, Module};

use super::runtime::OUR_PREFIX;

/// This module flag says that lowering is left to the linker. The modules that link-time
/// optimisation makes from such a module inherit it.
pub(super) const DEFERRED: &str = "wasmlower.deferred";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Config {
    /// Whether exception handlers are to run.
    pub(super) exceptions: bool,
    /// If this is not empty, only the handlers of these functions are to run.
    pub(super) allowed: HashSet<String>,
    pub(super) setjmp: bool,
    /// Whether to guard even the calls that analysis shows to need no guard.
    pub(super) plain: bool,
    /// Whether code may move to new functions, so that several calls can share a guard.
    pub(super) outlines: bool,
    /// Whether to stop the program when an unwind would cross a frame that was not lowered.
    pub(super) checks_frames: bool,
    /// Whether the calls of the host and from it need code of ours, because no linker will wrap them.
    pub(super) guards_host: bool,
    /// The symbols of the linker's `--wrap`.
    pub(super) wrapped: HashSet<String>,
    /// If this is set, the module must bring its own copy of the runtime, from that directory.
    pub(super) runtime_bitcode: Option<PathBuf>,
    pub(super) is_in_code_generator: bool,
    /// Whether the backend will keep catches that the user's own flags would have it drop.
    pub(super) backend_keeps_catches: bool,
}

impl Config {
    pub(super) fn may_outline(&self, function: Function) -> bool {
        self.outlines && !function.has_flag("optnone")
    }

    /// Whether link-time optimisation will run on this pass's output.
    pub(super) fn precedes_lto(&self, module: Module) -> bool {
        module.is_for_lto() && !self.is_in_code_generator
    }

    /// Whether the definitions in `module` are the ones that the linker chose.
    pub(super) fn is_linked(&self, module: Module) -> bool {
        self.is_in_code_generator && module.flag(DEFERRED).is_some()
    }

    pub(super) fn runs_all_handlers(&self) -> bool {
        self.exceptions && self.allowed.is_empty()
    }

    pub(super) fn runs_handlers_of(&self, function: &str) -> bool {
        // LLVM's pass reads the list after the backend has renamed `main`, so existing lists use
        // that name.
        let is_listed = self.allowed.contains(function)
            || (function == "main" && self.allowed.contains("__original_main"))
            || function.starts_with(OUR_PREFIX);
        self.exceptions && (self.allowed.is_empty() || is_listed)
    }
}
