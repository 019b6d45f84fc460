//! Putting the lowering off until the link, where inlining is over and every chosen body is known.

use super::config::{Config, Mechanism};
use super::mechanism::portable;
use super::runtime::OUR_PREFIX;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Builder, Function, Module, Value};

/// The flag of a module that was put off, and of each that the linker makes from one.
const DEFERRED: &str = "wasmlower.deferred";
/// The code generator refuses a call of this, so a link in which we do not run fails.
const REMINDER: &str = "wasmlower_must_be_loaded_in_the_linker";

/// `config` is `None` if only the linker will be told the mechanism.
pub(super) fn defer(
    module: Module,
    config: Option<&Config>,
    reporter: &Reporter,
) -> Result<(), Refusal> {
    if module.flag(DEFERRED).is_some() {
        return Ok(());
    }
    if config.is_some_and(|config| config.mechanism == Mechanism::Portable) {
        portable::link_time::prepare(module, reporter)?;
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
    reminder
        .set_text_attribute("dontcall-error", "link with the config file that you compiled with");
    let caller = model.add_helper(&format!("{OUR_PREFIX}deferred"), ty);
    module.keep_from_optimizer(&[caller.value()]);
    let builder = Builder::at_end(caller.append_block(""));
    builder.call(reminder, &[]);
    builder.ret(None);
}

/// Tells whether the module had been put off.
pub(super) fn take_over(module: Module) -> bool {
    if let Some(reminder) = module.symbol(REMINDER).and_then(Value::as_function) {
        reminder.call_sites().for_each(|call| call.instruction().erase());
        reminder.erase();
    }
    module.flag(DEFERRED).is_some()
}

/// Whether the definitions in `module` are the ones that the linker chose.
pub(super) fn is_linked(module: Module, config: &Config) -> bool {
    config.is_in_code_generator && module.flag(DEFERRED).is_some()
}
