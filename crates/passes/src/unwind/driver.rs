//! The sequence of steps that lowers a module, which is the same for every mechanism.
//!
//! If `setjmp` is being lowered, `libc` first turns every use of it into a direct call of the right
//! type, or refuses the module. That does not change the program's meaning. The steps are then:
//!
//! 1. **Check the input** for constructs that the mechanism cannot lower.
//! 2. **Normalise** it into the form that the analysis expects. This does not change its meaning.
//! 3. **Infer** which calls may unwind, **plan** which of them need a guard in each function, and
//!    **check** the plans.
//! 4. **Prepare**: the mechanism makes the edits that span functions. If they make the plans stale,
//!    step 3 runs again.
//! 5. **Lower** each function, and **finish** the module.
//!
//! A check never edits, and no function is lowered until every check has passed. Two refusals can
//! come later: `reentry` limits the number of values that a function's setjmps may save, and a
//! runtime that the module is to carry may be unreadable.

use wasmlower_ir::{Call, Checkpoint, Function, Module};

use super::config::Config;
use super::libc::{self, Libc};
use super::mechanism::{Context, Mechanism, Stale};
use super::plan::{FunctionPlan, Role};
use super::reasons;
use crate::analysis::effects::{Effects, Unwinds};
use crate::diagnostic::{Refusal, Reporter, Statistic};
use crate::request::Requirements;

const LOWERED_FUNCTIONS: Statistic =
    Statistic { name: "NumLoweredFunctions", description: "Number of functions lowered" };
const GUARDED_CALLS: Statistic = Statistic {
    name: "NumGuardedCalls",
    description: "Number of calls guarded for a handler or a setjmp",
};

pub(super) fn run(
    module: Module,
    config: &Config,
    mechanism: &mut dyn Mechanism,
    reporter: &Reporter,
) -> Result<Requirements, Refusal> {
    let runtime = mechanism.runtime();
    // Every later step needs to see each setjmp as a direct call of the right type.
    let libc = if config.setjmp {
        Libc::find(module, runtime.setjmp_alias, reporter)?
    } else {
        Libc::default()
    };
    let context = Context { module, config, libc: &libc, reporter };
    let mut requirements = Requirements::default();
    if mechanism.has_work(context) {
        let infers = !config.plain && reporter.may_run("infer-unwinds", None);
        requirements = Driver { context, mechanism, infers }.lower()?;
    }

    libc.redirect_longjmps(module, |_| runtime.longjmp.clone());
    libc.erase();
    if config.setjmp {
        libc::hide_namesakes(module, runtime.setjmp_alias);
    }
    mechanism.add_runtime(module, config)?;
    Ok(requirements)
}

struct Driver<'a> {
    context: Context<'a>,
    mechanism: &'a mut dyn Mechanism,
    /// Whether the analysis reads the bodies of callees, and not just their attributes.
    infers: bool,
}

impl Driver<'_> {
    fn lower(self) -> Result<Requirements, Refusal> {
        let context = self.context;
        without_edits(|| self.check_input())?;
        self.mechanism.normalize(context);

        let mut effects = self.infer_effects();
        let mut plans = without_edits(|| self.plan_and_check(&effects))?;
        let stale = self.mechanism.prepare(context, &plans, &effects);
        if stale == Stale::EffectsAndPlans {
            effects = self.infer_effects();
        }
        if stale != Stale::Nothing {
            plans = without_edits(|| self.plan_and_check(&effects))?;
        }

        self.mechanism.begin(context, &plans, &effects);
        context.reporter.count(&LOWERED_FUNCTIONS, plans.len());
        for plan in plans {
            explain(&plan, &effects, context.reporter);
            self.mechanism.lower(context, plan, &effects)?;
        }
        Ok(self.mechanism.finish(context))
    }

    fn check_input(&self) -> Result<(), Refusal> {
        self.mechanism.check_input(self.context)?;
        self.check_coroutines_are_split()
    }

    /// Coroutine splitting must come first. Afterwards it would move our stack slots to the
    /// coroutine frame, and copy the guards of each part of the coroutine into the other parts.
    fn check_coroutines_are_split(&self) -> Result<(), Refusal> {
        let Context { module, libc, .. } = self.context;
        let mut unsplit = module.definitions().filter(|f| f.is_unsplit_coroutine()).peekable();
        let Some(effects) = unsplit.peek().map(|_| self.infer_effects()) else { return Ok(()) };
        let needs_plan = |&f: &Function| self.mechanism.needs_plan(self.context, f, &effects);
        let Some(coroutine) = unsplit.find(needs_plan) else { return Ok(()) };

        let may_unwind = |&call: &Call| effects.of(call) != Unwinds::NEVER;
        let place = (coroutine.calls().find(|&call| libc.is_setjmp(call)))
            .or_else(|| coroutine.calls().find(may_unwind));
        Err(Refusal::new("this coroutine has not been split yet", "run the pass after coro-split")
            .at(place.map(Call::instruction)))
    }

    fn infer_effects(&self) -> Effects {
        let Context { module, config, .. } = self.context;
        let is_linked = config.is_linked(module);
        Effects::infer(module, self.mechanism.runtime().effects, |function| {
            // A test may replace it with --wrap, and unoptimised code has no reason to rule that out.
            let may_be_mocked =
                function.has_flag("optnone") && !function.value().has_local_linkage();
            self.infers
                && ((function.has_exact_definition() && !may_be_mocked)
                    || (is_linked && function.has_final_definition())
                    || self.mechanism.trusts(function))
        })
    }

    fn plan_and_check(&self, effects: &Effects) -> Result<Vec<FunctionPlan>, Refusal> {
        let Context { module, config, libc, .. } = self.context;
        let guards_handlers = self.mechanism.runtime().guards_handlers;
        let plans: Vec<FunctionPlan> = (module.definitions())
            .filter(|&function| self.mechanism.needs_plan(self.context, function, effects))
            .map(|function| FunctionPlan::new(function, config, guards_handlers, libc, effects))
            .collect();
        self.mechanism.check_plans(self.context, &plans)?;
        Ok(plans)
    }
}

fn without_edits<T>(work: impl FnOnce() -> T) -> T {
    let start = Checkpoint::now();
    let result = work();
    debug_assert!(!start.was_edited_since(), "a check or a plan has edited the module");
    result
}

/// Emits a remark for each guarded call that says why it may unwind, and counts those calls.
fn explain(plan: &FunctionPlan, effects: &Effects, reporter: &Reporter) {
    for (call, role) in plan.guarded_calls() {
        reasons::explain(call, role == Role::GuardsSetjmp, effects, reporter);
    }
    reporter.count(&GUARDED_CALLS, plan.guarded_calls().count());
}
