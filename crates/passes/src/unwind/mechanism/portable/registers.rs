//! Warns a program that means to scan its stack for pointers.
//!
//! Natively `__builtin_unwind_init` puts the callers' registers on the stack. On Wasm it does nothing, so a
//! collector would free the objects that only a Wasm local points to.

use wasmlower_ir::{Function, Module};

use crate::diagnostic::Reporter;

const FLUSH: &str = "llvm.eh.unwind.init";
const SCAN: &str = "wasmlower_fiber_scan";

pub(super) fn warn_of_flushes(module: Module, reporter: &Reporter) {
    // Emscripten has a function of its own for this, and no fibers of ours.
    if module.targets_emscripten() || module.symbol(SCAN).is_some() {
        return;
    }
    let flushes = module.functions().filter(|function| function.name() == FLUSH);
    for call in flushes.flat_map(Function::call_sites) {
        reporter.warn(
            call.instruction(),
            &format!(
                "`__builtin_unwind_init` does nothing on Wasm, so a scan of the stack misses the values in \
                 Wasm locals; scan with `{SCAN}`"
            ),
        );
    }
}
