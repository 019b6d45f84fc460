//! Putting the lowering off until the link, where inlining is over and every chosen body is known.

use super::config::{Config, Mechanism};
use super::mechanism::portable;
use crate::diagnostic::Refusal;
use crate::ir::Module;

/// The flag of a module that was put off, and of each that the linker makes from one.
const DEFERRED: &str = "wasmlower.deferred";
/// Nothing defines it, so a link in which we do not run fails with this name.
const REMINDER: &str = "wasmlower_must_be_loaded_in_the_linker_so_link_with_the_same_config";

/// `config` is `None` if only the linker will be told the mechanism.
pub(super) fn defer(module: Module, config: Option<&Config>) -> Result<(), Refusal> {
    if module.flag(DEFERRED).is_some() {
        return Ok(());
    }
    if config.is_some_and(|config| config.mechanism == Mechanism::Portable) {
        portable::link_time::prepare(module)?;
    }
    module.set_flag(DEFERRED);
    module.require_variable(REMINDER);
    Ok(())
}

/// Tells whether the module had been put off.
pub(super) fn take_over(module: Module) -> bool {
    module.drop_requirement(REMINDER);
    module.flag(DEFERRED).is_some()
}

/// Whether the definitions in `module` are the ones that the linker chose.
pub(super) fn is_linked(module: Module, config: &Config) -> bool {
    config.is_in_code_generator && module.flag(DEFERRED).is_some()
}
