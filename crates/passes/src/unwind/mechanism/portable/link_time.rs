//! Prepares a module for `portable` lowering in the linker, and decides which functions of libc
//! that lowering may assume not to unwind.

use std::collections::HashSet;

use super::{abi, object};
use crate::diagnostic::{Refusal, Reporter};
use crate::unwind::config::Config;
use crate::unwind::libc::Libc;
use crate::unwind::plan::has_handlers;
use wasmlower_ir::{Builder, Function, Module};

/// Functions of libc that never return after calling the program's code, as stdio functions may.
/// Most other such functions need no entry, because their attributes show it.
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

/// Makes the module refer to the runtime symbols that lowering will need, because the linker
/// chooses archive members before it runs the pass.
pub(super) fn prepare(module: Module, reporter: &Reporter) -> Result<(), Refusal> {
    abi::check(module)?;
    abi::redirect(module);
    object::mark_features(module);
    // The linker warns if bitcode files spell the triple differently, and our libc++ has only one
    // spelling.
    if let Some(start) = module.triple().strip_suffix("-wasi") {
        module.set_triple(&format!("{start}-wasip1"));
    }
    // Under their standard names, setjmp and longjmp would make the linker load the runtime's
    // `conflict.c`, which fails the link of objects that were never lowered.
    let libc = Libc::find(module, Some(abi::DEFERRED_SETJMP), reporter)?;
    libc.redirect_longjmps(module, |name| abi::longjmp_for(module, name));
    libc.rename_setjmps(module, abi::DEFERRED_SETJMP);
    if module.definitions().any(has_handlers) {
        module.keep_from_optimizer(&[abi::CATCH.get(module).value()]);
    }
    Ok(())
}

/// Returns the declarations that are assumed to be libc's, and so never to unwind.
///
/// An object that was lowered earlier might define a version that does unwind. To detect that, both
/// sides define a *claim* symbol for the name: this function defines it as a function, and
/// [`declare_namesakes`] as data. The linker rejects the mismatch.
pub(super) fn trust_libc(module: Module, config: &Config) -> HashSet<Function> {
    if !config.is_linked(module) || config.checks_frames || config.plain {
        return HashSet::new();
    }
    let is_libcs = |f: &Function| has_libc_name(*f) && !config.wrapped.contains(&f.name());
    let is_trusted = |f: &Function| f.is_declaration() && f.value().is_used() && is_libcs(f);
    let trusted: Vec<Function> = module.functions().filter(is_trusted).collect();
    let Some(model) = module.definitions().next() else { return HashSet::new() };
    for name in trusted.iter().copied().map(abi::claim_on) {
        let claim = model.add_helper(&name, module.void().function(&[], false));
        claim.make_replaceable();
        Builder::at_end(claim.append_block("")).unreachable();
    }
    trusted.into_iter().collect()
}

/// Defines the claim symbol of each function in `lowered` that has a name in [`TRUSTED`].
pub(super) fn declare_namesakes(module: Module, lowered: &[Function]) {
    let is_visible = |f: &Function| !f.value().has_local_linkage() && !f.is_only_for_inlining();
    for &function in lowered.iter().filter(|&f| is_visible(f) && has_libc_name(*f)) {
        module.add_marker(&abi::claim_on(function), function.value());
    }
}

fn has_libc_name(function: Function) -> bool {
    TRUSTED.contains(&function.name().as_str())
}
