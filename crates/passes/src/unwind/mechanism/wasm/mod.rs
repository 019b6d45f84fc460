//! The `wasm` mechanism, which implements longjmp with Wasm's exception handling.
//!
//! The backend already lowers C++ exceptions to Wasm exceptions, so they stay as they are. A
//! longjmp throws a Wasm exception with a tag of its own, and a guarded call becomes an invoke that
//! unwinds to a catch of that tag:
//!
//! ```text
//!         invoke callee(argument), unwind to catch
//!         ...
//! catch:  (env, value) = catch of the longjmp tag    ; a C++ exception goes on to its own pad
//!         label = __wasm_setjmp_test(env, frame)
//!         if label == 0: __wasm_longjmp(env, value)  ; the target is another activation
//!         goto dispatch                              ; that setjmp returns `value`
//! ```
//!
//! `frame` is an address that identifies this activation of the function, and `label` numbers the
//! setjmp that filled in `env`. `dispatch` is a block that branches to the code after that setjmp;
//! `reentry` has a diagram of it.
//!
//! 1. `handlers` moves each C++ `catch` block that contains a setjmp out of its funclet, so that a
//!    branch can reach it.
//! 2. `nounwind` lets a longjmp pass through code that the front end thought could not unwind.
//! 3. `catches` adds the catches, using `funclets` to find where each must unwind to. `reentry`
//!    then connects them to the setjmps.
//! 4. `backend` makes sure that the backend keeps the catches, or else fails with an error.

mod abi;
mod backend;
mod catches;
mod funclets;
mod handlers;
mod nounwind;

use wasmlower_ir::{Checkpoint, Function, Instruction, Opcode};

use self::backend::Sentinel;
use super::{Context, Mechanism, Runtime, Stale, emscripten};
use crate::analysis::effects::Effects;
use crate::diagnostic::Refusal;
use crate::request::Requirements;
use crate::unwind::plan::{FunctionPlan, Role};
use crate::unwind::reentry;

#[derive(Default)]
pub(in crate::unwind) struct Wasm {
    /// Whether we must drop the C++ handlers. The user's flags ask the backend to drop them, but it
    /// will keep them once Wasm exceptions are enabled for our catches.
    drops_handlers: bool,
    /// Present if any function catches a longjmp.
    sentinel: Option<Sentinel>,
}

impl Mechanism for Wasm {
    fn runtime(&self) -> Runtime {
        Runtime {
            longjmp: abi::LONGJMP,
            setjmp_alias: None,
            effects: emscripten::effects,
            guards_handlers: false,
        }
    }

    fn has_work(&self, context: Context) -> bool {
        let is_ours = |function: Function| has_funclets(function) || backend::is_sentinel(function);
        needs_runtime(context) || context.module.definitions().any(is_ours)
    }

    fn check_input(&self, context: Context) -> Result<(), Refusal> {
        if !needs_runtime(context) {
            return Ok(());
        }
        abi::LONGJMP.check(context.module)?;
        emscripten::check(context.module)
    }

    fn normalize(&mut self, Context { module, libc, .. }: Context) {
        for function in module.definitions().filter(|&function| libc.is_setjmp_caller(function)) {
            handlers::free_setjmps(function, libc);
        }
    }

    fn needs_plan(&self, context: Context, function: Function, _: &Effects) -> bool {
        let has_own_handlers =
            || function.pads().next().is_some() && !backend::has_our_catch(function);
        context.libc.is_setjmp_caller(function) || (self.drops_handlers && has_own_handlers())
    }

    fn check_plans(&self, context: Context, plans: &[FunctionPlan]) -> Result<(), Refusal> {
        let reentering = || plans.iter().filter(|plan| plan.reenters());
        reentering().try_for_each(check_setjmps_are_outside_funclets)?;
        let Some(first) = reentering().next() else { return Ok(()) };
        backend::check(first, context.config)?;
        if context.config.exceptions {
            context.module.definitions().try_for_each(check_has_no_landing_pad)?;
        }
        Ok(())
    }

    fn prepare(&mut self, context: Context, plans: &[FunctionPlan], effects: &Effects) -> Stale {
        let Context { module, config, libc, .. } = context;
        let start = Checkpoint::now();
        // Link-time optimisation would infer `nounwind` again.
        if config.setjmp && config.exceptions && !config.precedes_lto(module) {
            let has_catches = |&f: &Function| has_funclets(f) || libc.is_setjmp_caller(f);
            let functions: Vec<Function> = module.definitions().filter(has_catches).collect();
            nounwind::let_longjmps_through(&functions, effects);
        }
        let keeps_catches =
            config.backend_keeps_catches || plans.iter().any(FunctionPlan::reenters);
        self.drops_handlers = keeps_catches && !config.exceptions;
        if self.drops_handlers || start.was_edited_since() { Stale::Plans } else { Stale::Nothing }
    }

    fn begin(&mut self, _: Context, plans: &[FunctionPlan], effects: &Effects) {
        let first = plans.iter().find(|plan| plan.reenters());
        self.sentinel = first.map(|plan| Sentinel::define(plan.function));
        // Otherwise the backend, or an optimiser after us, would delete the catch.
        let guarded = plans.iter().flat_map(|plan| plan.calls_in(Role::GuardsSetjmp));
        nounwind::drop_from(guarded.collect(), effects);
    }

    fn lower(&mut self, context: Context, plan: FunctionPlan, _: &Effects) -> Result<(), Refusal> {
        if let Some(place) = plan.first_place() {
            context.reporter.passed(place, "Caught", || {
                format!("{} call(s) unwind to a Wasm catch", plan.guarded_calls().count())
            });
        }
        let sentinel = self.sentinel.filter(|_| plan.reenters());
        let calls = plan.apply();
        let Some(sentinel) = sentinel else { return Ok(()) };
        backend::prepare(calls.function);
        catches::install(calls, sentinel).connect(reentry::Region::in_place(context.config))
    }

    fn finish(&mut self, Context { module, config, .. }: Context) -> Requirements {
        module.definitions().for_each(backend::demote_chained_phis);
        // An earlier run of the pass, in another process, may have added the sentinel.
        let has_our_catches = module.definitions().any(backend::is_sentinel);
        Requirements { wasm_exceptions: has_our_catches && !config.is_in_code_generator }
    }
}

fn needs_runtime(Context { config, libc, .. }: Context) -> bool {
    libc.is_used() || (config.backend_keeps_catches && !config.exceptions)
}

fn has_funclets(function: Function) -> bool {
    function.pads().any(Instruction::is_funclet_pad)
}

fn check_setjmps_are_outside_funclets(plan: &FunctionPlan) -> Result<(), Refusal> {
    match plan.calls_in(Role::Setjmp).find(|call| call.funclet().is_some()) {
        None => Ok(()),
        Some(setjmp) => Err(Refusal::new(
            "with Wasm exceptions, setjmp cannot be called inside a cleanup",
            "move it and the code that it protects to a function of their own",
        )
        .at(setjmp.instruction())),
    }
}

fn check_has_no_landing_pad(function: Function) -> Result<(), Refusal> {
    match function.pads().find(|pad| pad.opcode() == Opcode::LandingPad) {
        None => Ok(()),
        Some(pad) => Err(Refusal::new(
            "a landing pad needs `js` exceptions, which cannot be combined with Wasm setjmp",
            "compile with -fwasm-exceptions, or add `no-eh` to drop the handlers",
        )
        .at(pad)),
    }
}
