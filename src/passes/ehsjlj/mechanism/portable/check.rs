//! The checks of one function: noticing an unwind, and sending it where it belongs.

use std::collections::HashSet;

use super::abi::{self, UNWINDING};
use super::foreign::Foreign;
use super::landing_pad::{self, Tables};
use super::meeting::{self, Meeting};
use super::setjmp;
use super::tail::Tails;
use super::takers::Takes;
use crate::analysis::effects::Effects;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Block, Builder, Call, Function, Location, TypeKind, Value};
use crate::passes::ehsjlj::config::Config;
use crate::passes::ehsjlj::job::Work;
use crate::passes::ehsjlj::mechanism::itanium;
use crate::passes::ehsjlj::plan::Role;
use crate::passes::ehsjlj::reasons;
use crate::passes::ehsjlj::reentry::Region;

pub(super) struct Checks {
    function: Function,
    work: Work,
    region: Region,
    takes: Takes,
    /// Whether calls may share a check.
    merges: bool,
    /// The calls out of which any unwind leaves the function.
    leaving: Vec<Call>,
    /// Those after which it returns in any case, and so needs no check.
    tails: Vec<Call>,
}

/// The blocks at which an unwind leaves the function. Until the end each is a dead end of its own,
/// because `Reentry` would send edges from before a setjmp to a shared one through its gate.
struct Exits {
    function: Function,
    blocks: Vec<Block>,
}

impl Checks {
    /// `unguarded` are the calls that may unwind and are not in `work`, in function order.
    pub(super) fn plan(
        function: Function,
        config: &Config,
        work: Work,
        unguarded: Vec<Call>,
    ) -> Self {
        let takes = Takes::of(function, !work.setjmps.is_empty());
        let mut tails = Tails::default();
        let omits = !config.plain && takes.is_nothing();
        let (tails, leaving) = (unguarded.into_iter().filter(|call| !call.is_must_tail()))
            .partition(|&call| omits && tails.only_returns_after(call));
        let merges = !config.plain && work.setjmps.is_empty();
        Self { function, work, region: Region::in_place(config), takes, merges, leaving, tails }
    }

    pub(super) fn explain(&self, effects: &Effects, reporter: &Reporter) {
        for &(call, role) in &self.work.guarded {
            reasons::explain(call, role == Role::GuardsSetjmp, effects, reporter);
        }
        self.leaving.iter().for_each(|&call| reasons::explain(call, false, effects, reporter));
        let guarded = self.work.guarded.iter().map(|(call, _)| call);
        let Some(first) = guarded.chain(&self.leaving).next() else { return };
        reporter.passed(first.instruction(), "Checked", || {
            let (checked, tails) = (self.work.guarded.len() + self.leaving.len(), self.tails.len());
            format!("{checked} call(s) are checked, and {tails} in tail position need not be")
        });
    }

    pub(super) fn install(self, tables: &mut Tables, foreign: &mut Foreign) -> Result<(), Refusal> {
        let function = self.function;
        function.hoist_allocas();
        let mut exits = Exits { function, blocks: Vec::new() };
        self.guard(&mut exits, tables, foreign)?;

        for &call in &self.tails {
            foreign.fence(call);
        }
        if !self.leaving.is_empty() {
            let exit = exits.add();
            self.check_all(self.leaving.iter().map(|&call| (call, exit)).collect(), foreign);
        }
        let leave = exits.join();
        self.takes.announce(function, leave, tables);
        foreign.check_entry(function);
        function.remove_unreachable_blocks();
        Ok(())
    }

    /// Checks the calls whose unwinds may stay in the function.
    fn guard(
        &self,
        exits: &mut Exits,
        tables: &mut Tables,
        foreign: &mut Foreign,
    ) -> Result<(), Refusal> {
        let (function, Work { setjmps, guarded }) = (self.function, &self.work);
        let setjmps = (!setjmps.is_empty()).then(|| setjmp::lower(function, setjmps, exits.add()));
        let (reentry, take) = setjmps.unzip();

        let after_setjmp: HashSet<Block> = (guarded.iter())
            .filter_map(|&(call, role)| call.handler().filter(|_| role == Role::GuardsSetjmp))
            .collect();
        for pad in Vec::from_iter(function.pads()) {
            let take = take.filter(|_| after_setjmp.contains(&pad.block()));
            landing_pad::lower(pad, tables, take.unwrap_or_else(|| exits.add()));
        }
        for resume in Vec::from_iter(itanium::resumes(function)) {
            landing_pad::lower_resume(resume, exits.add());
        }
        let unwound =
            |call: Call| call.handler().or(take).expect("it guards a handler or a setjmp");
        self.check_all(guarded.iter().map(|&(call, _)| (call, unwound(call))).collect(), foreign);
        reentry.map_or(Ok(()), |mut reentry| reentry.connect(self.region))
    }

    /// `calls` are in function order, each with the block that it goes on at if it unwinds.
    fn check_all(&self, mut calls: Vec<(Call, Block)>, foreign: &mut Foreign) {
        let meetings = if self.merges { meeting::find(self.function, &calls) } else { Vec::new() };
        let merged: HashSet<Call> = meetings.iter().flat_map(|m| &m.calls).copied().collect();
        calls.retain(|(call, _)| !merged.contains(call));
        meetings.into_iter().for_each(|meeting| check_together(meeting, foreign));
        calls.into_iter().rev().for_each(|(call, unwound)| check(call, unwound, foreign));
    }
}

/// Has `call` go on at `unwound` if it unwinds. Check a block's calls from the bottom up.
fn check(call: Call, unwound: Block, foreign: &mut Foreign) {
    let block = call.block();
    let (call, returned) = match call.normal_destination() {
        Some(normal) => (call.hand_over_to_call(), normal),
        None => {
            let next = call.next();
            (call, next.split_before("returned"))
        }
    };
    let is_fenced = foreign.fence(call);
    let builder = Builder::replacing_terminator(block).at(Location::of(call.instruction()));
    // Programs rely on `unreachable` to trap, so it stays unless the callee cannot get there.
    let only_unwinds =
        call.has_flag("noreturn") || call.called_function().is_some_and(abi::starts_unwind);
    if returned.is_dead_end() && only_unwinds && !is_fenced {
        builder.branch(unwound);
    } else {
        branch_on_unwinding(&builder, returned, unwound);
    }
}

fn check_together(Meeting { calls, returned, unwound }: Meeting, foreign: &mut Foreign) {
    let blocks: Vec<Block> = calls.iter().map(|call| call.block()).collect();
    for call in calls {
        foreign.fence(call.without_handler());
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
    let null = |name: &str| builder.call(builder.module().intrinsic(name, &[]), &[]).value();
    match ty.kind() {
        TypeKind::Void => None,
        // The backend has no constant of these types.
        TypeKind::ExternRef => Some(null("llvm.wasm.ref.null.extern")),
        TypeKind::FuncRef => Some(null("llvm.wasm.ref.null.func")),
        _ => Some(ty.zero()),
    }
}
