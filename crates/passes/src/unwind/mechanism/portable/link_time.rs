//! What `portable` does to be lowered in the linker, and what it knows there.

use std::collections::HashSet;

use super::abi;
use crate::diagnostic::{Refusal, Reporter};
use crate::unwind::config::Config;
use crate::unwind::libc::Libc;
use crate::unwind::plan::has_handlers;
use wasmlower_ir::{Builder, Function, Module};

/// These call nothing of the program's and go on, as stdio may. Most others say so by their attributes.
const TRUSTED: [&str; 8] = [
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "posix_memalign",
    "free",
    "abort",
    "__assert_fail",
];

/// Gives the module the symbols that it will need, as the linker chooses its inputs by them first.
pub(super) fn prepare(module: Module, reporter: &Reporter) -> Result<(), Refusal> {
    abi::check(module)?;
    abi::redirect(module);
    // The linker warns if it meets both spellings, and our libc++ can have only one.
    if let Some(start) = module.triple().strip_suffix("-wasi") {
        module.set_triple(&format!("{start}-wasip1"));
    }
    // Their own names would bring in the runtime's test for objects that were never lowered.
    let libc = Libc::find(module, Some(abi::DEFERRED_SETJMP), reporter)?;
    libc.redirect_longjmps(module, &abi::LONGJMP);
    libc.rename_setjmps(module, abi::DEFERRED_SETJMP);
    if module.definitions().any(has_handlers) {
        module.keep_from_optimizer(&[abi::CATCH.get(module).value()]);
    }
    Ok(())
}

/// The declarations that can be taken for libc's, out of which nothing unwinds.
///
/// A lowered native object might define one after all. Then its claim is data and ours is a function,
/// which the linker rejects.
pub(super) fn trust_libc(module: Module, config: &Config) -> HashSet<Function> {
    if !config.is_linked(module) || config.checks_frames || config.plain {
        return HashSet::new();
    }
    let is_trusted = |f: &Function| f.is_declaration() && f.value().is_used() && has_libc_name(*f);
    let trusted: Vec<Function> = module.functions().filter(is_trusted).collect();
    let Some(model) = module.definitions().next() else { return HashSet::new() };
    for name in trusted.iter().copied().map(abi::claim_on) {
        let claim = model.add_helper(&name, module.void().function(&[], false));
        claim.make_replaceable();
        Builder::at_end(claim.append_block("")).unreachable();
    }
    trusted.into_iter().collect()
}

/// Claims each of those names that `lowered` define.
pub(super) fn declare_namesakes(module: Module, lowered: &[Function]) {
    let is_visible = |f: &Function| !f.value().has_local_linkage() && !f.is_only_for_inlining();
    for &function in lowered.iter().filter(|&f| is_visible(f) && has_libc_name(*f)) {
        module.add_marker(&abi::claim_on(function), function.value());
    }
}

fn has_libc_name(function: Function) -> bool {
    TRUSTED.contains(&function.name().as_str())
}
