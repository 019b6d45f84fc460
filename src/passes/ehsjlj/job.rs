//! One function and its plan: read from the IR, and later handed to a mechanism.

use std::collections::HashSet;

use super::config::Config;
use super::libc::Libc;
use super::plan::{Plan, Role, Rules, Site};
use crate::analysis::effects::{Effects, Unwinds};
use crate::analysis::flow::Flow;
use crate::ir::{Block, Call, Function, Instruction};

pub(super) struct Job {
    pub(super) function: Function,
    pub(super) plan: Plan,
    /// The blocks that may run after a setjmp, in whole or part.
    pub(super) after_setjmp: Vec<Block>,
    /// One for each step of the plan.
    calls: Vec<Call>,
}

/// What is left for a mechanism to do, each list in function order.
#[derive(Default)]
pub(super) struct Work {
    /// Empty if no longjmp can come back to the function.
    pub(super) setjmps: Vec<Call>,
    pub(super) guarded: Vec<(Call, Role)>,
}

impl Job {
    pub(super) fn new(function: Function, config: &Config, libc: &Libc, effects: &Effects) -> Self {
        let flow = Flow::ordinary(function);
        let calls_setjmp = libc.is_setjmp_caller(function);
        let site = |call: Call| Site {
            block: flow.node(call.block()),
            is_setjmp: libc.is_setjmp(call),
            // A tail call ends this activation, and its setjmps with it.
            unwinds: if call.is_must_tail() { Unwinds::NEVER } else { effects.of(call) },
            handler: call.handler().map(|handler| flow.node(handler)),
        };
        let calls: Vec<Call> =
            function.calls().filter(|call| calls_setjmp || call.handler().is_some()).collect();
        let sites: Vec<Site> = calls.iter().copied().map(site).collect();
        let rules = Rules {
            mechanism: config.mechanism,
            runs_handlers: config.runs_handlers_of(&function.name()),
            plain: config.plain,
        };
        let plan = Plan::new(&flow.graph, &sites, rules);
        Self { function, after_setjmp: flow.select(&plan.after_setjmp), plan, calls }
    }

    /// Whether a longjmp can come back to this function.
    pub(super) fn reenters(&self) -> bool {
        self.calls_in(Role::GuardsSetjmp).next().is_some()
    }

    pub(super) fn calls_in(&self, role: Role) -> impl Iterator<Item = Call> {
        let steps = self.calls.iter().zip(&self.plan.steps);
        steps.filter(move |(_, step)| step.role == role).map(|(&call, _)| call)
    }

    pub(super) fn instructions_after_setjmp(&self) -> Vec<Instruction> {
        let setjmps: HashSet<Instruction> =
            self.calls_in(Role::Setjmp).map(Call::instruction).collect();
        let entered: HashSet<Block> =
            self.after_setjmp.iter().flat_map(|b| b.successors()).collect();
        let part = |&block: &Block| {
            let (is_whole, setjmps) = (entered.contains(&block), &setjmps);
            block.instructions().skip_while(move |i| !is_whole && !setjmps.contains(i))
        };
        self.after_setjmp.iter().flat_map(part).collect()
    }

    /// Makes the edits that all mechanisms share. The job's calls are stale afterwards.
    pub(super) fn start(&self) -> Work {
        let reenters = self.reenters();
        let mut work = Work::default();
        for (&call, step) in self.calls.iter().zip(&self.plan.steps) {
            let call = if step.keeps_handler { call } else { call.without_handler() };
            match step.role {
                Role::Dead | Role::Unguarded => {}
                Role::Setjmp if reenters => work.setjmps.push(call),
                Role::Setjmp => call.instruction().replace_with(call.value().ty().zero()),
                Role::GuardsHandler | Role::GuardsSetjmp => work.guarded.push((call, step.role)),
            }
        }
        self.function.remove_unreachable_blocks();
        if reenters {
            // Its setjmps kept it from being inlined. Were it inlined at link time into a caller
            // of setjmp, LLVM's pass would take over our checks.
            self.function.forbid_inlining();
        }
        work
    }
}
