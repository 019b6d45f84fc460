//! The `portable` mechanism, which needs neither JavaScript nor Wasm's exception handling.
//!
//! A throw or a longjmp sets the global `unwinding` and returns. Each call that may unwind is
//! followed by a *check* of that global. If it is set, the caller goes to a landing pad, goes back
//! to a setjmp, or returns in its turn:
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
//! The check is this mechanism's guard. But no engine carries the unwind past the other calls, so
//! those need a check too, even in a function that has no handler. A caller without checks would
//! keep running as if the call had returned normally, and so would the *host*, the program that runs
//! the module. `wasmlower-ld` sees to both, and `object` tells it which functions were lowered. Steps 5
//! and 6 take its place where emcc links without it.
//!
//! 1. `abi` declares the interface of the library in `runtime/`, and redirects `__cxa_throw` and
//!    similar functions to it. `throw_site` records each throw's type and place for error messages.
//! 2. `landing_pad` lowers landing pads and `resume`, and `setjmp` lowers setjmp.
//! 3. `check` adds the checks. `tail` finds calls that need none, and `shared_check` finds calls
//!    that can share one. `attributes` drops the attributes that would let LLVM delete a check.
//!    `layout` moves the paths of unwinds out of the way.
//! 4. `active_handlers` has each function with a `catch` or a setjmp record that while it runs. The
//!    runtime stops an unwind that no frame can handle, so none returns from `main`.
//! 5. `barriers` hides those handlers during a call of a function that was not lowered. An unwind
//!    that would have to pass through that function then finds no handler, and is stopped.
//! 6. `export` hides them during a call from the host, and cleans up after an earlier trap.
//!
//! `link_time` has what differs when the module is lowered in the linker, and `embedded_runtime`
//! what differs under emcc. `registers` warns of a scan of the stack.

mod abi;
mod active_handlers;
mod attributes;
mod barriers;
mod check;
mod embedded_runtime;
mod export;
mod landing_pad;
mod layout;
mod link_time;
mod object;
mod registers;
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
    /// The functions of libc that are assumed not to unwind.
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

    fn check_input(&self, Context { module, reporter, .. }: Context) -> Result<(), Refusal> {
        registers::warn_of_flushes(module, reporter);
        for function in unlowered(module).filter(|&function| has_handlers(function)) {
            itanium::check(function, "portable", "drop -fwasm-exceptions")?;
        }
        abi::check(module)
    }

    fn normalize(&mut self, Context { module, config, libc, .. }: Context) {
        // The analysis must see the runtime's functions, which may unwind in more ways than those
        // that they replace.
        abi::redirect(module);
        libc.redirect_longjmps(module, |name| abi::longjmp_for(module, name));
        itanium::type_ids(module).into_iter().for_each(landing_pad::lower_type_id);
        // In a caller of setjmp, a merged pad could have invokes both before and after the setjmp.
        // The earlier ones would then have to reach it through the dispatch block.
        let mergeable = unlowered(module).filter(|&f| has_handlers(f) && !libc.is_setjmp_caller(f));
        mergeable.for_each(landing_pad::merge_terminating);
        self.trusted = link_time::trust_libc(module, config);
    }

    fn trusts(&self, declaration: Function) -> bool {
        self.trusted.contains(&declaration) || barriers::is_wasi(declaration)
    }

    fn needs_plan(&self, context: Context, function: Function, effects: &Effects) -> bool {
        !abi::is_lowered(function)
            && (context.libc.is_setjmp_caller(function)
                || has_handlers(function)
                || unwinding_calls(function, effects).next().is_some())
    }

    fn begin(
        &mut self,
        Context { module, config, .. }: Context,
        plans: &[FunctionPlan],
        _: &Effects,
    ) {
        if config.guards_host {
            self.exports = export::find(module, unlowered(module));
        }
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
        if !context.config.plain {
            layout::move_cold_blocks(function);
        }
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
        if context.config.guards_host {
            export::announce_traps(context.module);
        }
        abi::avoid_emscriptens_names(context.module);
        object::mark(context.module, context.config);
        Requirements::default()
    }

    fn add_runtime(&self, module: Module, config: &Config) -> Result<(), Refusal> {
        let directory = config.runtime_bitcode.as_deref();
        directory.map_or(Ok(()), |directory| embedded_runtime::add(module, directory, config))
    }
}

fn unlowered(module: Module) -> impl Iterator<Item = Function> {
    module.definitions().filter(|&function| !abi::is_lowered(function))
}

fn unwinding_calls(function: Function, effects: &Effects) -> impl Iterator<Item = Call> {
    function.calls().filter(|&call| effects.of(call) != Unwinds::NEVER)
}
