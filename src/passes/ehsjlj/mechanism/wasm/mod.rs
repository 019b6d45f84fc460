//! The `wasm` mechanism: a longjmp is a Wasm exception with a tag of its own, and a guarded call
//! is an invoke that unwinds to a catch of that tag. C++ exceptions stay as they are.

mod backend;
mod catches;
mod funclets;
mod handlers;
mod passage;

use once_cell::unsync::Lazy;

pub(crate) use self::backend::prepare_code_generator;

use self::backend::Sentinel;
use super::{check_is_split, first_place};
use crate::analysis::effects::Effects;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Function, Instruction, Module, Opcode};
use crate::passes::Changed;
use crate::passes::ehsjlj::config::Config;
use crate::passes::ehsjlj::job::Job;
use crate::passes::ehsjlj::libc::Libc;
use crate::passes::ehsjlj::plan::Role;
use crate::passes::ehsjlj::reentry;
use crate::passes::ehsjlj::runtime::{CType, Routine};

const LONGJMP: Routine =
    Routine::new("__wasm_longjmp", CType::Void, &[CType::Pointer, CType::Int], "noreturn");
/// Opens a catch of one tag, and returns what was thrown.
const CATCH: Routine = Routine::new("llvm.wasm.catch", CType::Pointer, &[CType::Int], "nounwind");

pub(in crate::passes::ehsjlj) fn lower(
    module: Module,
    config: &Config,
    libc: Libc,
    reporter: &Reporter,
) -> Result<Changed, Refusal> {
    let effects: Lazy<Effects, _> = Lazy::new(|| super::effects(module, config));
    let with_catches: Vec<Function> = (module.definitions())
        .filter(|&f| f.pads().any(Instruction::is_funclet_pad) || libc.is_setjmp_caller(f))
        .collect();
    // Link-time optimisation would infer `nounwind` again.
    let opens = config.setjmp && config.exceptions && !config.precedes_lto(module);
    let opened = opens && !with_catches.is_empty() && passage::open(&with_catches, &effects);

    let is_used = libc.is_used() || (backend::keeps_catches_for_us() && !config.exceptions);
    if is_used {
        lower_setjmps(module, config, &libc, &effects, reporter)?;
        libc.redirect_longjmps(module, &LONGJMP);
        libc.erase();
    }
    let mended = with_catches.into_iter().filter(|&f| backend::demote_chained_phis(f)).count() > 0;
    // Even if it was lowered by an earlier process.
    if !config.is_in_code_generator {
        backend::keep_catches_of(module);
    }
    Ok((opened || is_used || mended).into())
}

fn lower_setjmps(
    module: Module,
    config: &Config,
    libc: &Libc,
    effects: &Effects,
    reporter: &Reporter,
) -> Result<(), Refusal> {
    let (callers, others): (Vec<Function>, Vec<Function>) =
        module.definitions().partition(|&function| libc.is_setjmp_caller(function));
    callers.iter().for_each(|&function| handlers::free_setjmps(function, libc));
    let mut jobs = super::plan(callers, config, libc, effects);
    jobs.iter().try_for_each(check)?;
    LONGJMP.check(module)?;
    super::jmp_buf::check(module)?;

    let first_catch = jobs.iter().find(|job| job.reenters());
    if let Some(job) = first_catch {
        backend::check(job, config)?;
        if config.exceptions {
            module.definitions().try_for_each(check_uses_funclets)?;
        }
    }
    let sentinel = first_catch.map(Sentinel::define);
    if (sentinel.is_some() || backend::keeps_catches_for_us()) && !config.exceptions {
        // The backend would have dropped these handlers, but will now keep what it finds.
        let has_handlers = |&f: &Function| f.pads().next().is_some() && !backend::has_our_catch(f);
        let with_handlers = others.into_iter().filter(has_handlers).collect();
        jobs.extend(super::plan(with_handlers, config, libc, effects));
    }

    jobs.iter().for_each(|job| super::explain(job, effects, reporter));

    // The backend, or an optimiser after us, would delete the catch.
    let guarded = jobs.iter().flat_map(|job| job.calls_in(Role::GuardsSetjmp));
    passage::drop_nounwind(guarded.collect(), effects);
    for job in &jobs {
        if let Some(place) = first_place(job) {
            let count = job.plan.count(Role::GuardsSetjmp);
            reporter.passed(place, "Caught", || format!("{count} call(s) unwind to a Wasm catch"));
        }
        let work = job.start();
        if let Some(sentinel) = sentinel.filter(|_| job.reenters()) {
            backend::prepare(job.function);
            catches::install(job, work, sentinel).connect(reentry::Region::in_place(config))?;
        }
    }
    Ok(())
}

fn check(job: &Job) -> Result<(), Refusal> {
    check_is_split(job.function, first_place(job))?;
    match job.calls_in(Role::Setjmp).find(|call| job.reenters() && call.funclet().is_some()) {
        None => Ok(()),
        Some(setjmp) => Err(Refusal::new(
            "with Wasm exceptions, setjmp cannot be called inside a cleanup",
            "move it and the code that it protects to a function of their own",
        )
        .at(setjmp.instruction())),
    }
}

fn check_uses_funclets(function: Function) -> Result<(), Refusal> {
    match function.pads().find(|pad| pad.opcode() == Opcode::LLVMLandingPad) {
        None => Ok(()),
        Some(pad) => Err(Refusal::new(
            "a landing pad needs `js` exceptions, which cannot be combined with Wasm setjmp",
            "compile with -fwasm-exceptions, or add `no-eh` to drop the handlers",
        )
        .at(pad)),
    }
}
