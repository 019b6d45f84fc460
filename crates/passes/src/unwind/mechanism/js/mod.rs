//! The `js` mechanism, which unwinds with JavaScript exceptions and uses Emscripten's runtime.
//!
//! A throw or a longjmp calls into JavaScript, which throws there. Without Wasm's exception
//! handling only JavaScript can catch that. So a guarded call goes through a *wrapper*: an imported
//! function such as `invoke_ii` that makes the call inside a JavaScript `try`. Afterwards, the
//! variable `__THREW__` tells how the call ended:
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
//! A wrapper catches both exceptions and longjmps, so the guard starts an unwind again if the
//! function has no handler for it. A *trip* through a wrapper costs as much as dozens of ordinary
//! calls, so steps 2 and 4 reduce the number of trips.
//!
//! 1. `specification` defines the functions that enforce `throw(...)` specifications.
//! 2. `noexcept` moves the call of `std::terminate` into functions that only `noexcept` code calls,
//!    so that their callers need no wrapper.
//! 3. `caught_pointer` corrects the handlers that catch a pointer, because clang expects the thrown
//!    pointer in another place than where Emscripten's runtime leaves it.
//! 4. `strategy` chooses code to outline into a new function, so that one wrapper guards many
//!    calls. That is all the code after a setjmp, or else each run of calls whose saved trips
//!    outweigh the added bytes. `region` finds and outlines those runs, with the costs in `price`.
//!    A call that may suspend or abandon the stack in JavaScript would notice a new wrapper above
//!    it, so `host` finds such calls, and they do not move.
//! 5. `landing_pad` and `clauses` replace landing pads and `resume` by calls of the runtime.
//! 6. `guard` builds the control flow above, with `reentry` for setjmp. `wrapper` emits each
//!    wrapped call, through a `thunk` if JavaScript cannot make the call directly.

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
use self::price::TripPrices;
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
    prices: TripPrices,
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
            prices: TripPrices::of(module, config.is_linked(module)),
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
        self.host = Host::of(module, config.is_linked(module));
        if config.outlines && config.runs_all_handlers() && !self.host.suspends {
            self.host.always_wrapped =
                noexcept::sink(module, libc, effects, &self.prices, reporter);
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
        // Type ids are lowered first, because LLVM's code extractor refuses `llvm.eh.typeid.for`.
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
        let strategy = for_setjmp.unwrap_or_else(|| {
            strategy::for_handlers(context, &calls, effects, &self.host, &self.prices)
        });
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
