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
mod active_handlers;
mod attributes;
mod barriers;
mod check;
mod export;
mod landing_pad;
mod link_time;
mod setjmp;
mod shared_check;
mod tail;
mod throw_site;

use std::collections::HashSet;

use wasmlower_ir::{Call, Function, Module};

use self::attributes::BrokenAttributes;
use self::barriers::Barriers;
use self::check::Checks;
use self::export::Export;
use self::landing_pad::Tables;
use self::throw_site::ThrowSites;
use super::{Context, Mechanism, Runtime, itanium};
use crate::analysis::effects::{Effects, Unwinds};
use crate::diagnostic::{Refusal, Reporter};
use crate::request::Requirements;
use crate::unwind::config::Config;
use crate::unwind::plan::{FunctionPlan, has_handlers};

pub(in crate::unwind) struct Portable {
    /// The functions of libc's that are taken not to unwind.
    trusted: HashSet<Function>,
    exports: Vec<Export>,
    barriers: Barriers,
    attributes: BrokenAttributes,
    tables: Tables,
    throw_sites: ThrowSites,
}

impl Portable {
    pub(in crate::unwind) fn new(module: Module, config: &Config) -> Self {
        Self {
            trusted: HashSet::new(),
            exports: Vec::new(),
            barriers: Barriers::new(module, config),
            attributes: BrokenAttributes::new(),
            tables: Tables::default(),
            throw_sites: ThrowSites::default(),
        }
    }
}

impl Mechanism for Portable {
    fn runtime(&self) -> Runtime {
        Runtime {
            longjmp: abi::LONGJMP,
            setjmp_alias: Some(abi::DEFERRED_SETJMP),
            effects: abi::effects,
            guards_handlers: true,
        }
    }

    fn defer(&self, module: Module, reporter: &Reporter) -> Result<(), Refusal> {
        link_time::prepare(module, reporter)
    }

    fn has_work(&self, _: Context) -> bool {
        true
    }

    fn check_input(&self, Context { module, .. }: Context) -> Result<(), Refusal> {
        for function in unlowered(module).filter(|&function| has_handlers(function)) {
            itanium::check(function, "portable", "drop -fwasm-exceptions")?;
        }
        abi::check(module)
    }

    fn normalize(&mut self, Context { module, config, libc, .. }: Context) {
        // The analysis must see the runtime's functions, which may unwind in more ways than those that
        // they replace.
        abi::redirect(module);
        libc.redirect_longjmps(module, &abi::LONGJMP);
        itanium::type_ids(module).into_iter().for_each(landing_pad::lower_type_id);
        // A pad that served both sides of a setjmp would be entered through the dispatch block.
        let mergeable = unlowered(module).filter(|&f| has_handlers(f) && !libc.is_setjmp_caller(f));
        mergeable.for_each(landing_pad::merge_terminating);
        self.trusted = link_time::trust_libc(module, config);
    }

    fn trusts(&self, declaration: Function) -> bool {
        self.trusted.contains(&declaration)
    }

    fn needs_plan(&self, context: Context, function: Function, effects: &Effects) -> bool {
        !abi::is_lowered(function)
            && (context.libc.is_setjmp_caller(function)
                || has_handlers(function)
                || unwinding_calls(function, effects).next().is_some())
    }

    fn begin(&mut self, Context { module, .. }: Context, plans: &[FunctionPlan], _: &Effects) {
        self.exports = export::find(module, unlowered(module));
        let functions: Vec<Function> = plans.iter().map(|plan| plan.function).collect();
        link_time::declare_namesakes(module, &functions);
        self.barriers.begin(&functions);
        self.attributes.add_address_taken(module);
    }

    fn lower(
        &mut self,
        context: Context,
        plan: FunctionPlan,
        effects: &Effects,
    ) -> Result<(), Refusal> {
        let guarded = plan.apply();
        let function = guarded.function;
        self.throw_sites.describe_all(function);
        let calls: Vec<Call> = unwinding_calls(function, effects).collect();
        let checks = Checks::plan(context, guarded, &calls);
        checks.explain(effects, context.reporter);
        self.attributes.drop_from_calls(function, &calls);
        checks.install(&mut self.tables, &mut self.barriers)?;
        abi::mark_lowered(function);
        Ok(())
    }

    fn finish(&mut self, context: Context) -> Requirements {
        self.attributes.drop_from_functions();
        self.exports.drain(..).for_each(Export::separate);
        export::announce_traps(context.module);
        Requirements::default()
    }
}

fn unlowered(module: Module) -> impl Iterator<Item = Function> {
    module.definitions().filter(|&function| !abi::is_lowered(function))
}

fn unwinding_calls(function: Function, effects: &Effects) -> impl Iterator<Item = Call> {
    function.calls().filter(|&call| effects.of(call) != Unwinds::NEVER)
}
