//! The ways to start an unwind and to notice one, and the trait through which `driver` uses them.

mod emscripten;
mod itanium;
pub(super) mod js;
pub(super) mod portable;
pub(super) mod wasm;

use wasmlower_ir::{Function, Module};

use super::config::Config;
use super::libc::Libc;
use super::plan::FunctionPlan;
use super::runtime::Routine;
use crate::analysis::effects::{Effects, RuntimeEffects};
use crate::diagnostic::{Refusal, Reporter};
use crate::request::Requirements;

/// One way to carry an unwind from where it starts to the frame that handles it.
///
/// Each instance lowers one module. The methods are listed in the order of the driver's steps. The
/// two queries, `trusts` and `needs_plan`, may also be asked before `normalize`.
pub(super) trait Mechanism {
    fn runtime(&self) -> Runtime;

    /// Prepares the module to be lowered in the linker. If this is called, no method below is.
    fn defer(&self, _module: Module, _reporter: &Reporter) -> Result<(), Refusal> {
        Ok(())
    }

    /// If this is false, the module is neither checked nor analysed.
    fn has_work(&self, context: Context) -> bool;

    /// Refuses what the mechanism cannot lower, whatever the plans will be. It must not edit.
    fn check_input(&self, context: Context) -> Result<(), Refusal>;

    /// Brings the module into the form that planning needs.
    fn normalize(&mut self, _context: Context) {}

    /// Whether the analysis may assume that this declared function never unwinds.
    fn trusts(&self, _declaration: Function) -> bool {
        false
    }

    /// Whether [`Self::lower`] is to be called for `function`.
    fn needs_plan(&self, context: Context, function: Function, effects: &Effects) -> bool;

    /// Refuses the plans that the mechanism cannot carry out. It must not edit.
    fn check_plans(&self, _context: Context, _plans: &[FunctionPlan]) -> Result<(), Refusal> {
        Ok(())
    }

    /// Makes the edits that may change which calls need a guard, and returns what they made stale.
    fn prepare(&mut self, _context: Context, _plans: &[FunctionPlan], _effects: &Effects) -> Stale {
        Stale::Nothing
    }

    /// Sets up what the lowered functions will share. The plans are final, so this must keep them
    /// valid.
    fn begin(&mut self, context: Context, plans: &[FunctionPlan], effects: &Effects);

    fn lower(
        &mut self,
        context: Context,
        plan: FunctionPlan,
        effects: &Effects,
    ) -> Result<(), Refusal>;

    fn finish(&mut self, _context: Context) -> Requirements {
        Requirements::default()
    }

    /// Adds to the finished module those parts of the runtime that the link will not have.
    fn add_runtime(&self, _module: Module, _config: &Config) -> Result<(), Refusal> {
        Ok(())
    }
}

/// The facts about a mechanism's runtime that the driver needs.
pub(super) struct Runtime {
    /// The function that takes the place of `longjmp`.
    pub(super) longjmp: Routine,
    /// Another name for `setjmp`, which [`Mechanism::defer`] gives it.
    pub(super) setjmp_alias: Option<&'static str>,
    pub(super) effects: RuntimeEffects,
    /// Whether an exception reaches its landing pad through a guard. If not, the backend gets it
    /// there.
    pub(super) guards_handlers: bool,
}

/// What every step is given.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) module: Module,
    pub(super) config: &'a Config,
    pub(super) libc: &'a Libc,
    pub(super) reporter: &'a Reporter,
}

/// What [`Mechanism::prepare`] has made out of date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stale {
    Nothing,
    Plans,
    EffectsAndPlans,
}
