//! Builds the checks of one function. A check tests `UNWINDING` after a call, and sends an unwind
//! to a landing pad, to a setjmp or out of the function.

use std::collections::HashSet;

use super::abi::{self, UNWINDING};
use super::active_handlers::OwnHandlers;
use super::barriers::Barriers;
use super::landing_pad::{self, Tables};
use super::setjmp;
use super::shared_check::{self, SharedCheck};
use super::tail::Tails;
use crate::analysis::effects::Effects;
use crate::diagnostic::{Refusal, Reporter, Statistic};
use crate::unwind::mechanism::{Context, itanium};
use crate::unwind::plan::{GuardedCalls, Role};
use crate::unwind::reasons;
use crate::unwind::reentry::Region;
use wasmlower_ir::{Block, Builder, Call, Function, Location, TypeKind, Value};

const CHECKED: Statistic =
    Statistic { name: "NumCheckedCalls", description: "Number of calls checked for an unwind" };

pub(super) struct Checks {
    function: Function,
    setjmps: Vec<Call>,
    /// The calls whose unwinds may reach a landing pad or a setjmp of this function.
    guarded: Vec<(Call, Role)>,
    region: Region,
    handlers: OwnHandlers,
    /// Whether calls may share a check.
    merges: bool,
    /// The calls out of which any unwind leaves the function.
    leaving: Vec<Call>,
    /// The calls after which the function only returns, so that they need no check.
    tails: Vec<Call>,
}

/// The blocks at which an unwind leaves the function.
///
/// They stay separate and end in `unreachable` until [`Self::join`]. A shared block would be
/// reachable from a setjmp, so `Reentry` would route the edges from earlier code to it through the
/// dispatch block.
struct Exits {
    function: Function,
    blocks: Vec<Block>,
}

impl Checks {
    /// `unwinding` are all the calls of the function that may unwind, in order.
    pub(super) fn plan(context: Context, calls: GuardedCalls, unwinding: &[Call]) -> Self {
        let GuardedCalls { function, setjmps, guarded, .. } = calls;
        let handlers = OwnHandlers::of(function, !setjmps.is_empty());
        let optimizes =
            !context.config.plain && context.reporter.may_run("omit-checks", Some(function));

        let is_guarded: HashSet<Call> = guarded.iter().map(|&(call, _)| call).collect();
        let others =
            unwinding.iter().filter(|call| !is_guarded.contains(call) && !call.is_must_tail());
        let mut tails = Tails::default();
        let (tails, leaving) = others.partition(|&&call| {
            optimizes && handlers.is_nothing() && tails.only_returns_after(call)
        });
        let (region, merges) = (Region::in_place(context.config), optimizes && setjmps.is_empty());
        Self { function, setjmps, guarded, region, handlers, merges, leaving, tails }
    }

    /// Emits remarks and counts for the checks. The driver has already said why the guarded calls
    /// unwind.
    pub(super) fn explain(&self, effects: &Effects, reporter: &Reporter) {
        self.leaving.iter().for_each(|&call| reasons::explain(call, false, effects, reporter));
        let (checked, tails) = (self.guarded.len() + self.leaving.len(), self.tails.len());
        reporter.count(&CHECKED, checked);
        let guarded = self.guarded.iter().map(|(call, _)| call);
        let Some(first) = guarded.chain(&self.leaving).next() else { return };
        reporter.passed(first.instruction(), "Checked", || {
            format!("{checked} call(s) are checked, and {tails} in tail position need not be")
        });
    }

    pub(super) fn install(
        self,
        tables: &mut Tables,
        barriers: &mut Barriers,
    ) -> Result<(), Refusal> {
        let function = self.function;
        function.hoist_allocas();
        let mut exits = Exits { function, blocks: Vec::new() };
        self.guard(&mut exits, tables, barriers)?;

        for &call in &self.tails {
            barriers.surround(call);
        }
        if !self.leaving.is_empty() {
            let exit = exits.add();
            self.check_all(self.leaving.iter().map(|&call| (call, exit)).collect(), barriers);
        }
        let leave = exits.join();
        self.handlers.announce(function, leave, tables);
        barriers.check_entry(function);
        function.remove_unreachable_blocks();
        Ok(())
    }

    /// Lowers the setjmps and landing pads, and checks the calls whose unwinds may reach them.
    fn guard(
        &self,
        exits: &mut Exits,
        tables: &mut Tables,
        barriers: &mut Barriers,
    ) -> Result<(), Refusal> {
        let Self { function, ref setjmps, ref guarded, .. } = *self;
        let setjmps = (!setjmps.is_empty()).then(|| setjmp::lower(function, setjmps, exits.add()));
        let (reentry, on_longjmp) = setjmps.unzip();

        let after_setjmp: HashSet<Block> = (guarded.iter())
            .filter_map(|&(call, role)| call.handler().filter(|_| role == Role::GuardsSetjmp))
            .collect();
        for pad in Vec::from_iter(function.pads()) {
            let on_longjmp = on_longjmp.filter(|_| after_setjmp.contains(&pad.block()));
            landing_pad::lower(pad, tables, on_longjmp.unwrap_or_else(|| exits.add()));
        }
        for resume in Vec::from_iter(itanium::resumes(function)) {
            landing_pad::lower_resume(resume, exits.add());
        }
        let unwound =
            |call: Call| call.handler().or(on_longjmp).expect("it guards a handler or a setjmp");
        self.check_all(guarded.iter().map(|&(call, _)| (call, unwound(call))).collect(), barriers);
        reentry.map_or(Ok(()), |mut reentry| reentry.connect(self.region))
    }

    /// `calls` are in function order, each with the block to branch to if it unwinds.
    fn check_all(&self, mut calls: Vec<(Call, Block)>, barriers: &mut Barriers) {
        let shared =
            if self.merges { shared_check::find(self.function, &calls) } else { Vec::new() };
        let merged: HashSet<Call> = shared.iter().flat_map(|m| &m.calls).copied().collect();
        calls.retain(|(call, _)| !merged.contains(call));
        shared.into_iter().for_each(|together| check_together(together, barriers));
        calls.into_iter().rev().for_each(|(call, unwound)| check(call, unwound, barriers));
    }
}

/// Adds a check after `call` that branches to `unwound`. This splits the block, so the calls of one
/// block must be checked from last to first.
fn check(call: Call, unwound: Block, barriers: &mut Barriers) {
    let block = call.block();
    let (call, returned) = match call.normal_destination() {
        Some(normal) => (call.hand_over_to_call(), normal),
        None => {
            let next = call.next();
            (call, next.split_before("returned"))
        }
    };
    let has_barrier = barriers.surround(call);
    let builder = Builder::replacing_terminator(block).at(Location::of(call.instruction()));
    // Programs rely on `unreachable` to trap, so the test is omitted only if the callee cannot
    // return normally.
    let only_unwinds =
        call.has_flag("noreturn") || call.called_function().is_some_and(abi::starts_unwind);
    if returned.is_dead_end() && only_unwinds && !has_barrier {
        builder.branch(unwound);
    } else {
        branch_on_unwinding(&builder, returned, unwound);
    }
}

fn check_together(SharedCheck { calls, returned, unwound }: SharedCheck, barriers: &mut Barriers) {
    let blocks: Vec<Block> = calls.iter().map(|call| call.block()).collect();
    for call in calls {
        barriers.surround(call.without_handler());
    }
    let shared = returned.split_predecessors(&blocks, ".check");
    let builder = Builder::replacing_terminator(shared).at(Location::nowhere_in(shared.function()));
    branch_on_unwinding(&builder, returned, unwound);
}

fn branch_on_unwinding(builder: &Builder, returned: Block, unwound: Block) {
    builder.branch_if(builder.is_zero(UNWINDING.get(builder)), returned, unwound);
}

impl Exits {
    fn add(&mut self) -> Block {
        let exit = self.function.append_block("");
        Builder::at_end(exit).unreachable();
        self.blocks.push(exit);
        exit
    }

    /// Returns the one block that they have become, if there were any.
    fn join(self) -> Option<Block> {
        self.blocks.first()?;
        let leave = self.function.append_block("unwind.leave");
        let builder = Builder::at_end(leave);
        builder.ret(unused_result(&builder));
        self.blocks.iter().for_each(|exit| exit.value().replace_uses_with(leave.value()));
        Some(leave)
    }
}

fn unused_result(builder: &Builder) -> Option<Value> {
    let ty = builder.function().ty().result();
    let null = |name: &str| builder.call(builder.module().intrinsic(name), &[]).value();
    match ty.kind() {
        TypeKind::Void => None,
        // The backend has no constant of these types.
        TypeKind::ExternRef => Some(null("llvm.wasm.ref.null.extern")),
        TypeKind::FuncRef => Some(null("llvm.wasm.ref.null.func")),
        _ => Some(ty.zero()),
    }
}
