//! `--wrap=NAME`, which sends each call of NAME to `__wrap_NAME` after the compiler has done its work.
//!
//! The plugin gives some functions the runtime's names, so the option must use those. And the compiler
//! leaves out the check after a call that it knows not to unwind, which the wrapper may do after all.

use anyhow::{Result, bail};
use bstr::BString;
use wasmlower_rewrite::portable::abi;

use crate::arguments::Arguments;

/// No call of these is left in a lowered program.
const NEVER_CALLED: [&str; 8] = [
    "setjmp",
    "_setjmp",
    "sigsetjmp",
    "__gxx_personality_v0",
    "__gcc_personality_v0",
    "_Unwind_RaiseException",
    "_Unwind_Resume",
    "_Unwind_DeleteException",
];

/// The symbol that lowered code calls in place of `name`. The runtime's `wrap.c` leads from its wrapper
/// to the user's.
pub(crate) fn symbol_for(name: &BString, arguments: &Arguments) -> Result<BString> {
    if NEVER_CALLED.iter().any(|never| name == never) {
        bail!(
            "--wrap={name} has no effect, because lowering removes each call of it; leave it out"
        );
    }
    let renamed = abi::RENAMED.iter().find(|(standard, _)| name == standard);
    if renamed.is_some() && arguments.is_for_emscripten {
        bail!("--wrap={name} has no effect under emcc, where lowering renames it; leave it out");
    }
    Ok(renamed.map_or(name.clone(), |&(_, ours)| ours.into()))
}
