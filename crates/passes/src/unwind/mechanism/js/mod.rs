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
mod clauses;
mod guard;
mod host;
mod landing_pad;
mod noexcept;
mod price;
mod region;
mod specification;
mod strategy;
mod thunk;
mod wrapper;

use wasmlower_ir::{Function, Module};

use self::guard::Guards;
use self::host::Host;
use self::specification::Enforcers;
use super::{Context, Mechanism, Runtime, Stale, emscripten, itanium};
use crate::analysis::effects::Effects;
use crate::diagnostic::Refusal;
use crate::unwind::config::Config;
use crate::unwind::plan::{FunctionPlan, has_handlers};

pub(in crate::unwind) struct Js {
    /// Whether the module has landing pads or type ids for us to lower.
    lowers_exceptions: bool,
    host: Host,
    enforcers: Enforcers,
    guards: Guards,
}

impl Js {
    pub(in crate::unwind) fn new(module: Module, config: &Config) -> Self {
        let lowers_exceptions = config.exceptions
            && (module.definitions().any(has_handlers) || !itanium::type_ids(module).is_empty());
        let resumes = lowers_exceptions || (config.exceptions && is_cxx(module));
        Self {
            lowers_exceptions,
            host: Host::default(),
            enforcers: Enforcers::default(),
            guards: Guards::new(module, config, resumes),
        }
    }
}

impl Mechanism for Js {
    fn runtime(&self) -> Runtime {
        Runtime {
            longjmp: abi::LONGJMP,
            setjmp_alias: None,
            effects: emscripten::effects,
            guards_handlers: true,
        }
    }

    fn has_work(&self, context: Context) -> bool {
        self.lowers_exceptions || context.libc.is_used()
    }

    fn check_input(&self, context: Context) -> Result<(), Refusal> {
        let Context { module, config, .. } = context;
        for function in module.definitions().filter(|&function| has_guards(context, function)) {
            let remedy =
                "use the `wasm` mechanism (-sSUPPORT_LONGJMP=wasm), or drop -fwasm-exceptions";
            itanium::check(function, "js", remedy)?;
            landing_pad::check(function)?;
            if config.runs_handlers_of(&function.name()) {
                specification::check(function)?;
            }
        }
        abi::check(module, self.guards.resumes())?;
        emscripten::check(module)
    }

    fn needs_plan(&self, context: Context, function: Function, _: &Effects) -> bool {
        has_guards(context, function)
    }

    fn check_plans(&self, _: Context, plans: &[FunctionPlan]) -> Result<(), Refusal> {
        let mut calls = plans.iter().flat_map(FunctionPlan::guarded_calls);
        calls.try_for_each(|(call, _)| wrapper::check(call))
    }

    fn prepare(&mut self, context: Context, plans: &[FunctionPlan], effects: &Effects) -> Stale {
        let Context { module, config, libc, reporter } = context;
        for plan in plans.iter().filter(|plan| config.runs_handlers_of(&plan.function.name())) {
            self.enforcers.add_for(plan.function);
        }
        self.host = Host::of(module);
        if config.outlines && config.runs_all_handlers() && !self.host.suspends {
            self.host.always_wrapped = noexcept::sink(module, libc, effects, reporter);
        }
        if !self.host.always_wrapped.is_empty() {
            Stale::EffectsAndPlans
        } else if !self.enforcers.is_empty() {
            Stale::Plans
        } else {
            Stale::Nothing
        }
    }

    fn begin(&mut self, context: Context, _: &[FunctionPlan], _: &Effects) {
        // These come first, as the outliner refuses them.
        if self.lowers_exceptions {
            itanium::type_ids(context.module).into_iter().for_each(landing_pad::lower_type_id);
        }
    }

    fn lower(
        &mut self,
        context: Context,
        plan: FunctionPlan,
        effects: &Effects,
    ) -> Result<(), Refusal> {
        let for_setjmp = plan.reenters().then(|| strategy::for_setjmp(context, &plan, &self.host));
        let calls = plan.apply();
        caught_pointer::correct(calls.function);
        let strategy = for_setjmp
            .unwrap_or_else(|| strategy::for_handlers(context, &calls, effects, &self.host));
        landing_pad::lower(calls.function, &self.enforcers);
        self.guards.install(calls, strategy)
    }
}

fn has_guards(context: Context, function: Function) -> bool {
    context.libc.is_setjmp_caller(function) || (context.config.exceptions && has_handlers(function))
}

/// Whether the program surely links with the C++ runtime, which a C program lacks.
fn is_cxx(module: Module) -> bool {
    module.functions().any(|function| {
        let name = function.name();
        name.starts_with("_Z") || name == "__cxa_throw"
    })
}
