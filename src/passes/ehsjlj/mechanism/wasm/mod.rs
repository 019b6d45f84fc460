//! The `wasm` mechanism: a longjmp is a Wasm exception with a tag of its own, and a guarded call
//! is an invoke that unwinds to a catch of that tag. C++ exceptions stay as they are.

mod backend;
mod catches;
mod funclets;

use std::collections::HashSet;

use self::backend::Sentinel;
use super::{check_is_split, first_place, pads};
use crate::analysis::effects::Effects;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Call, Function, Module, Opcode};
use crate::passes::Changed;
use crate::passes::ehsjlj::config::Config;
use crate::passes::ehsjlj::job::Job;
use crate::passes::ehsjlj::libc::Libc;
use crate::passes::ehsjlj::plan::Role;
use crate::passes::ehsjlj::reentry;
use crate::passes::ehsjlj::runtime::{CType, Routine};

const LONGJMP: Routine =
    Routine::new("__wasm_longjmp", CType::Void, &[CType::Pointer, CType::Int], "noreturn");

pub(in crate::passes::ehsjlj) fn lower(
    module: Module,
    config: &Config,
    libc: Libc,
    reporter: &Reporter,
) -> Result<Changed, Refusal> {
    if !libc.is_used() {
        // It may have been lowered by an earlier process.
        backend::keep_catches_of(module);
        return Ok(Changed::No);
    }
    let (callers, others): (Vec<Function>, Vec<Function>) =
        module.definitions().partition(|&function| libc.is_setjmp_caller(function));
    let effects = super::effects(module, config);
    let mut jobs = super::plan(callers, config, &libc, &effects);
    jobs.iter().try_for_each(check)?;
    LONGJMP.check(module)?;
    reentry::check_runtime(module)?;

    let first_catch = jobs.iter().find(|job| job.reenters());
    if let Some(job) = first_catch {
        backend::check(job)?;
        if config.exceptions {
            module.definitions().try_for_each(check_uses_funclets)?;
        }
    }
    let sentinel = first_catch.map(Sentinel::define);
    if sentinel.is_some() && !config.exceptions {
        // The backend would have dropped these handlers, but will now keep what it finds.
        let with_handlers = others.into_iter().filter(|&f| pads(f).next().is_some()).collect();
        jobs.extend(super::plan(with_handlers, config, &libc, &effects));
    }

    let_longjmp_unwind(jobs.iter().flat_map(|job| job.calls_in(Role::GuardsSetjmp)), &effects);
    for job in &jobs {
        if let Some(place) = first_place(job) {
            let count = job.plan.count(Role::GuardsSetjmp);
            reporter.passed(place, "Caught", || format!("{count} call(s) unwind to a Wasm catch"));
        }
        let work = job.start();
        if let Some(sentinel) = sentinel.filter(|_| job.reenters()) {
            backend::prepare(job.function);
            catches::install(job, work, sentinel).connect(config.plain, reporter);
        }
    }
    libc.replace(module, &LONGJMP);
    backend::keep_catches_of(module);
    Ok(Changed::Yes)
}

fn check(job: &Job) -> Result<(), Refusal> {
    check_is_split(job)?;
    match job.calls_in(Role::Setjmp).find(|call| job.reenters() && call.funclet().is_some()) {
        None => Ok(()),
        Some(setjmp) => Err(Refusal::new(
            "with Wasm exceptions, setjmp cannot be called inside a catch handler or a cleanup",
            "move it and the code that it protects to a function of their own",
        )
        .at(setjmp.instruction())),
    }
}

fn check_uses_funclets(function: Function) -> Result<(), Refusal> {
    match pads(function).find(|pad| pad.opcode() == Opcode::LLVMLandingPad) {
        None => Ok(()),
        Some(pad) => Err(Refusal::new(
            "a landing pad needs `js` exceptions, which cannot be combined with Wasm setjmp",
            "compile with -fwasm-exceptions, or add `no-eh` to drop the handlers",
        )
        .at(pad)),
    }
}

/// A longjmp is an exception now, so `nounwind` is false of all that it may pass through on its
/// way to `guarded`. The backend, or an optimiser after us, would delete the catch.
fn let_longjmp_unwind(guarded: impl Iterator<Item = Call>, effects: &Effects) {
    let mut pending: Vec<Call> = guarded.collect();
    let mut seen: HashSet<Function> = HashSet::new();
    while let Some(call) = pending.pop() {
        call.remove_flag("nounwind");
        if let Some(callee) = call.called_function().filter(|&callee| seen.insert(callee)) {
            callee.remove_flag("nounwind");
            pending.extend(callee.calls().filter(|&inner| effects.of(inner).jumps));
        }
    }
}
