//! The `js` mechanism: a guarded call is made by a JavaScript wrapper, inside a `try`.
//!
//! ```text
//!          __THREW__ = 0
//!          result = invoke_ii(callee, argument)
//!          if __THREW__ != 0: goto unwound
//!          ...
//! unwound: if __THREW__ != 1: goto longjmp       ; shared by the calls of one handler
//!          __THREW__ = 0; goto handler
//! ```
//!
//! A wrapper catches both kinds of unwind, so the kind that a call does not own is raised again.
//!
//! A trip through JavaScript costs as much as dozens of calls. Where one activation of a function
//! would make several, that part of it is outlined and called through one wrapper: all that follows
//! a setjmp, or else each `region` that pays. `noexcept` saves the trips that only guard a promise.
//! `host` says which calls must stay where they are.

mod abi;
mod caught_pointer;
mod guard;
mod host;
mod landing_pad;
mod noexcept;
mod price;
mod region;
mod specification;
mod thunk;
mod wrapper;

use self::guard::{Guards, Strategy};
use self::host::Host;
use self::specification::Enforcers;
use super::{check_is_split, first_place, itanium};
use crate::analysis::effects::Effects;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Call, Function, Instruction, Module, outline};
use crate::passes::Changed;
use crate::passes::ehsjlj::config::Config;
use crate::passes::ehsjlj::job::{Job, Work};
use crate::passes::ehsjlj::libc::Libc;
use crate::passes::ehsjlj::plan::Role;

pub(in crate::passes::ehsjlj) fn lower(
    module: Module,
    config: &Config,
    libc: Libc,
    reporter: &Reporter,
) -> Result<Changed, Refusal> {
    let has_handlers = |function: Function| config.exceptions && itanium::has_handlers(function);
    let with_guards = || -> Vec<Function> {
        module.definitions().filter(|&f| libc.is_setjmp_caller(f) || has_handlers(f)).collect()
    };
    let mut functions = with_guards();
    let type_ids = if config.exceptions { itanium::type_ids(module) } else { Vec::new() };
    if functions.is_empty() && type_ids.is_empty() && !libc.is_used() {
        return Ok(Changed::No);
    }

    let mut enforcers = Enforcers::default();
    for function in functions.clone() {
        itanium::check(
            function,
            "js",
            "use the `wasm` mechanism (-sSUPPORT_LONGJMP=wasm), or drop -fwasm-exceptions",
        )?;
        landing_pad::check(function)?;
        if config.runs_handlers_of(&function.name()) {
            functions.extend(enforcers.add_for(function)?);
        }
    }

    let lowers_exceptions = !type_ids.is_empty() || functions.iter().copied().any(has_handlers);
    let resumes = lowers_exceptions || (config.exceptions && is_cxx(module));
    let mut effects = super::effects(module, config);
    let mut host = Host::of(module);
    if config.outlines && config.runs_all_handlers() && !host.suspends {
        host.always_wrapped = noexcept::sink(module, &libc, &effects);
    }
    if !host.always_wrapped.is_empty() {
        functions = with_guards();
        effects = super::effects(module, config);
    }
    let jobs = super::plan(functions, config, &libc, &effects);
    jobs.iter().try_for_each(check)?;
    abi::check(module, resumes)?;
    super::jmp_buf::check(module)?;

    // First, as the outliner refuses them.
    type_ids.into_iter().for_each(landing_pad::lower_type_id);
    let mut guards = Guards::new(module, config, resumes);
    for job in &jobs {
        super::explain(job, &effects, reporter);
        let after_setjmp =
            job.reenters().then(|| strategy_for_setjmp(job, config, &host, reporter));
        let work = job.start();
        caught_pointer::correct(job.function);
        let strategy = after_setjmp
            .unwrap_or_else(|| strategy_for_handlers(&work, config, &effects, &host, reporter));
        landing_pad::lower(job.function, &enforcers);
        guards.install(job.function, work, strategy)?;
    }
    libc.redirect_longjmps(module, &abi::LONGJMP);
    libc.erase();
    Ok(Changed::Yes)
}

/// Whether the program surely links with the C++ runtime, which a C program lacks.
fn is_cxx(module: Module) -> bool {
    module.functions().any(|function| {
        let name = function.name();
        name.starts_with("_Z") || name == "__cxa_throw"
    })
}

fn check(job: &Job) -> Result<(), Refusal> {
    check_is_split(job.function, first_place(job))?;
    job.calls_in(Role::GuardsHandler)
        .chain(job.calls_in(Role::GuardsSetjmp))
        .try_for_each(wrapper::check)
}

fn strategy_for_handlers(
    work: &Work,
    config: &Config,
    effects: &Effects,
    host: &Host,
    reporter: &Reporter,
) -> Strategy {
    let calls: Vec<Call> = work.guarded.iter().map(|&(call, _)| call).collect();
    let Some(first) = calls.first().map(|call| call.instruction()) else {
        return Strategy::EACH_CALL;
    };
    let regions = region::choose(&calls, config, effects, host).unwrap_or_else(|reason| {
        not_outlined(reporter, first, reason);
        Vec::new()
    });
    for region in &regions {
        reporter.passed(region.calls()[0].instruction(), "Outlined", || {
            format!("one wrapper guards {} call(s) from here on", region.calls().len())
        });
    }
    let outlined: usize = regions.iter().map(|region| region.calls().len()).sum();
    wrapped(reporter, first, calls.len() - outlined);
    Strategy::Regions(regions)
}

fn not_outlined(reporter: &Reporter, place: Instruction, reason: &str) {
    reporter.missed(place, "NotOutlined", || {
        format!("this function keeps one wrapper per call, because {reason}")
    });
}

fn wrapped(reporter: &Reporter, place: Instruction, calls: usize) {
    if calls > 0 {
        reporter.passed(place, "Wrapped", || format!("{calls} call(s) have a wrapper each"));
    }
}

fn strategy_for_setjmp(job: &Job, config: &Config, host: &Host, reporter: &Reporter) -> Strategy {
    let Some(place) = first_place(job) else { return Strategy::EACH_CALL };
    let (for_handlers, for_setjmps) =
        (job.plan.count(Role::GuardsHandler), job.plan.count(Role::GuardsSetjmp));
    let obstacle = region::obstacle(job.function, config, host).or_else(|| {
        if job.plan.repeats {
            outline::obstacle(job.function, &job.instructions_after_setjmp())
        } else {
            Some(region::WOULD_NOT_PAY)
        }
    });
    if let Some(reason) = obstacle {
        not_outlined(reporter, place, reason);
        wrapped(reporter, place, for_handlers + for_setjmps);
        return Strategy::EACH_CALL;
    }
    reporter.passed(place, "Outlined", || {
        format!("one wrapper per activation guards {for_setjmps} call(s) after setjmp")
    });
    Strategy::Activation
}
