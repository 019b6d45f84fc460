//! Defers lowering to the linker, where inlining has finished and the pass sees the definitions
//! that the linker chose.

use super::config::DEFERRED;
use super::mechanism::Mechanism;
use super::runtime::OUR_PREFIX;
use crate::diagnostic::{Refusal, Reporter};
use wasmlower_ir::{Builder, Call, Function, Module, Value};

/// A deferred module calls this function, which is marked `dontcall-error`. The pass removes the
/// call when it runs in the linker, so a link without the plugin fails with a message.
const REMINDER: &str = "wasmlower_must_be_loaded_in_the_linker";

/// Marks `module` to be lowered in the linker. `mechanism` is `None` if only the linker's flags
/// will select one.
pub(super) fn defer(
    module: Module,
    mechanism: Option<&dyn Mechanism>,
    reporter: &Reporter,
) -> Result<(), Refusal> {
    if module.flag(DEFERRED).is_some() {
        return Ok(());
    }
    if let Some(mechanism) = mechanism {
        mechanism.defer(module, reporter)?;
    }
    module.set_flag(DEFERRED);
    if let Some(call) = module.definitions().flat_map(Function::calls).next() {
        reporter.passed(call.instruction(), "Deferred", || {
            "this file is lowered in the linker, which explains itself if given \
             -Wl,-mllvm,-pass-remarks=wasm-lower or -Wl,-mllvm,-pass-remarks-missed=wasm-lower"
                .to_owned()
        });
        remind(call.instruction().function());
    }
    Ok(())
}

fn remind(model: Function) {
    let module = model.module();
    let ty = module.void().function(&[], false);
    let reminder = module.add_function(REMINDER, ty);
    let remedy = "link with the config file that you compiled with, on LLVM 21 or later";
    reminder.set_text_attribute("dontcall-error", remedy);
    let caller = model.add_helper(&format!("{OUR_PREFIX}deferred"), ty);
    module.keep_from_optimizer(&[caller.value()]);
    let builder = Builder::at_end(caller.append_block(""));
    builder.call(reminder, &[]);
    builder.ret(None);
}

/// Removes the call of [`REMINDER`], because the pass is running in the linker.
pub(super) fn take_over(module: Module) {
    if let Some(reminder) = module.symbol(REMINDER).and_then(Value::as_function) {
        reminder.call_sites().for_each(|call| call.instruction().erase());
        reminder.erase();
    }
}

/// Warns that LLVM's pass may lower this module in place of ours. With `-flto`, emcc gives LLVM's
/// flags only to the linker, and the linker loads the plugin only if the user tells it to.
pub(super) fn warn_if_left_to_llvm(module: Module, reporter: &Reporter) {
    if !module.targets_emscripten() {
        return;
    }
    let is_ours = |call: &Call| call.handler().is_some() || call.has_flag("returns_twice");
    if let Some(call) = module.definitions().flat_map(Function::calls).find(is_ours) {
        reporter.warn(
            call.instruction(),
            "with -flto this is lowered in the linker, and by LLVM's own pass unless we are loaded \
             there; link with -Wl,-mllvm,-load=libwasmlower.so, or give emcc @emscripten-lto.cfg \
             in place of -flto",
        );
    }
}
