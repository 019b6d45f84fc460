//! The `portable` mechanism: an unwind is a return that callers check for.
//!
//! ```text
//!          result = callee(argument)
//!          if unwinding != 0: goto pad           ; or to `leave`, if the call has no handler
//!          ...
//! pad:     exception = catch(clauses)            ; clears `unwinding`, unless it returns null
//!          if exception == null: goto leave      ; a longjmp, or no clause applies
//!          ...
//!          unwinding = exception                 ; resume
//! leave:   return 0
//! ```
//!
//! So every call that may unwind needs a check, in every function, and one that lacks it would run
//! on. `takers` stops an unwind before it can return to libc or to the host, and `foreign` before
//! it can return to code that was not lowered. `runtime/` has the other half.

mod abi;
mod check;
mod export;
mod foreign;
mod landing_pad;
pub(in crate::passes::ehsjlj) mod link_time;
mod meeting;
mod promises;
mod setjmp;
mod tail;
mod takers;
mod throw_site;

use std::collections::{HashMap, HashSet};

pub(in crate::passes::ehsjlj) use abi::{DEFERRED_SETJMP, starts_unwind};

use self::check::Checks;
use self::export::Export;
use self::foreign::Foreign;
use self::landing_pad::Tables;
use self::promises::Promises;
use self::throw_site::ThrowSites;
use super::{check_is_split, itanium};
use crate::analysis::effects::{Effects, Unwinds};
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Call, Function, Module};
use crate::passes::Changed;
use crate::passes::ehsjlj::config::Config;
use crate::passes::ehsjlj::job::{Job, Work};
use crate::passes::ehsjlj::libc::Libc;

/// The attribute of a function that has its checks.
const LOWERED: &str = "wasmlower-portable";

pub(in crate::passes::ehsjlj) fn lower(
    module: Module,
    config: &Config,
    libc: Libc,
    reporter: &Reporter,
) -> Result<Changed, Refusal> {
    let pending: Vec<Function> =
        module.definitions().filter(|f| f.text_attribute(LOWERED).is_none()).collect();
    let with_handlers: Vec<Function> =
        pending.iter().copied().filter(|&function| itanium::has_handlers(function)).collect();
    for &function in &with_handlers {
        itanium::check(function, "portable", "drop -fwasm-exceptions")?;
    }
    abi::check(module)?;

    // First, as the runtime's functions may unwind in more ways than those that they replace.
    let was_redirected = abi::redirect(module) || libc.is_used();
    libc.redirect_longjmps(module, &abi::LONGJMP);
    let type_ids = itanium::type_ids(module);
    type_ids.iter().copied().for_each(landing_pad::lower_type_id);
    // A pad that served both sides of a setjmp would be entered through the gate.
    let without_setjmp = with_handlers.into_iter().filter(|&f| !libc.is_setjmp_caller(f));
    without_setjmp.for_each(landing_pad::merge_terminating);

    let effects = super::effects_given(module, config, &link_time::trust_libc(module, config));
    let has_guards = |function| libc.is_setjmp_caller(function) || itanium::has_handlers(function);
    let exports = export::find(module, &pending);
    let functions: Vec<Function> = (pending.into_iter())
        .filter(|&f| has_guards(f) || unwinding_calls(f, &effects).next().is_some())
        .collect();
    for &function in &functions {
        let place = unwinding_calls(function, &effects).next();
        check_is_split(function, place.map(Call::instruction))?;
    }
    let jobs: HashMap<Function, Job> = (functions.iter().filter(|&&f| has_guards(f)))
        .map(|&function| (function, Job::new(function, config, &libc, &effects)))
        .collect();

    link_time::declare_namesakes(module, &functions);
    let mut foreign = Foreign::new(module, config, &functions);
    let (mut tables, mut promises) = (Tables::default(), Promises::new(module));
    let mut throw_sites = ThrowSites::default();
    for &function in &functions {
        let work: Work = jobs.get(&function).map(Job::start).unwrap_or_default();
        throw_sites.describe_all(function);
        let calls: Vec<Call> = unwinding_calls(function, &effects).collect();
        let guarded: HashSet<Call> = work.guarded.iter().map(|&(call, _)| call).collect();
        let others = calls.iter().copied().filter(|call| !guarded.contains(call));
        let checks = Checks::plan(function, config, work, others.collect());
        checks.explain(&effects, reporter);
        promises.withdraw_from(function, &calls);
        checks.install(&mut tables, &mut foreign)?;
        function.set_text_attribute(LOWERED, "");
    }
    let has_unwinds = promises.withdraw_from_functions();
    let has_exports = !exports.is_empty();
    exports.into_iter().for_each(Export::separate);
    let has_traps = export::announce_traps(module);
    libc.erase();
    Ok((was_redirected || !type_ids.is_empty() || has_unwinds || has_exports || has_traps).into())
}

fn unwinding_calls(function: Function, effects: &Effects) -> impl Iterator<Item = Call> {
    function.calls().filter(|&call| effects.of(call) != Unwinds::NEVER)
}
