//! The plan for one function: which of its calls need a guard, and for what.
//!
//! This file reads the facts from the IR and applies the result. `roles` makes the decisions.

mod roles;

use std::collections::HashSet;

use wasmlower_ir::{Block, Call, Function, Instruction, Opcode};

pub(super) use self::roles::Role;

use self::roles::{Roles, Rules, Site};
use super::config::Config;
use super::libc::Libc;
use crate::analysis::effects::{Effects, Unwinds};
use crate::analysis::flow::Flow;

pub(super) struct FunctionPlan {
    pub(super) function: Function,
    /// Whether the function has a setjmp or an exception handler. If not, the other fields are
    /// empty.
    has_targets: bool,
    roles: Roles,
    /// One for each of the decisions in `roles`.
    calls: Vec<Call>,
    /// The blocks that may run after a setjmp, in whole or part.
    after_setjmp: Vec<Block>,
}

/// The calls that a mechanism must lower once a plan has been applied. Each list is in function
/// order.
pub(super) struct GuardedCalls {
    pub(super) function: Function,
    /// Empty if no longjmp can come back to the function.
    pub(super) setjmps: Vec<Call>,
    pub(super) guarded: Vec<(Call, Role)>,
    pub(super) after_setjmp: Vec<Block>,
}

impl FunctionPlan {
    pub(super) fn new(
        function: Function,
        config: &Config,
        guards_handlers: bool,
        libc: &Libc,
        effects: &Effects,
    ) -> Self {
        let calls_setjmp = libc.is_setjmp_caller(function);
        if !calls_setjmp && !has_handlers(function) {
            let (roles, calls, after_setjmp) = Default::default();
            return Self { function, has_targets: false, roles, calls, after_setjmp };
        }

        let flow = Flow::ordinary(function);
        let site = |call: Call| Site {
            block: flow.node(call.block()),
            is_setjmp: libc.is_setjmp(call),
            // A `musttail` call removes this frame, so nothing can unwind back to it.
            unwinds: if call.is_must_tail() { Unwinds::NEVER } else { effects.of(call) },
            handler: call.handler().map(|handler| flow.node(handler)),
        };
        let calls: Vec<Call> =
            function.calls().filter(|call| calls_setjmp || call.handler().is_some()).collect();
        let sites: Vec<Site> = calls.iter().copied().map(site).collect();
        let runs_handlers = config.runs_handlers_of(&function.name());
        let rules = Rules { guards_handlers, runs_handlers, plain: config.plain };
        let roles = Roles::assign(&flow.graph, &sites, rules);
        let after_setjmp = flow.select(&roles.after_setjmp);
        Self { function, has_targets: true, roles, calls, after_setjmp }
    }

    /// Whether a longjmp can come back to this function.
    pub(super) fn reenters(&self) -> bool {
        self.calls_in(Role::GuardsSetjmp).next().is_some()
    }

    /// Whether one activation of the function may make two or more `GuardsSetjmp` calls.
    pub(super) fn repeats(&self) -> bool {
        self.roles.repeats
    }

    pub(super) fn calls_in(&self, role: Role) -> impl Iterator<Item = Call> {
        self.calls_with_roles().filter(move |&(_, own)| own == role).map(|(call, _)| call)
    }

    pub(super) fn guarded_calls(&self) -> impl Iterator<Item = (Call, Role)> {
        self.calls_with_roles().filter(|&(_, role)| role.has_guard())
    }

    /// The instruction at which to report a diagnostic about the function's guards as a whole.
    pub(super) fn first_place(&self) -> Option<Instruction> {
        let mut calls = self.calls_in(Role::Setjmp).chain(self.calls_in(Role::GuardsHandler));
        calls.next().map(Call::instruction)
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

    /// Makes the edits that all mechanisms share: it drops the handlers that cannot run, and the
    /// setjmps that nothing can jump to.
    pub(super) fn apply(self) -> GuardedCalls {
        let (function, reenters) = (self.function, self.reenters());
        let (mut setjmps, mut guarded) = (Vec::new(), Vec::new());
        for (call, decision) in self.calls.into_iter().zip(self.roles.decisions) {
            let call = if decision.keeps_handler { call } else { call.without_handler() };
            match decision.role {
                Role::Dead | Role::Unguarded => {}
                Role::Setjmp if reenters => setjmps.push(call),
                Role::Setjmp => call.instruction().replace_with(call.value().ty().zero()),
                Role::GuardsHandler | Role::GuardsSetjmp => guarded.push((call, decision.role)),
            }
        }
        if self.has_targets {
            function.remove_unreachable_blocks();
        }
        if reenters {
            // The setjmp calls were what kept this function from being inlined. If it were inlined
            // at link time into a caller of setjmp, LLVM's pass would rewrite our guards.
            function.forbid_inlining();
        }
        GuardedCalls { function, setjmps, guarded, after_setjmp: self.after_setjmp }
    }

    fn calls_with_roles(&self) -> impl Iterator<Item = (Call, Role)> {
        self.calls.iter().zip(&self.roles.decisions).map(|(&call, decision)| (call, decision.role))
    }
}

/// Whether `function` has an exception handling pad of any kind, or resumes an exception.
pub(super) fn has_handlers(function: Function) -> bool {
    let handles =
        |block: Block| block.pad().is_some() || block.terminator().opcode() == Opcode::Resume;
    function.personality().is_some() && function.blocks().any(handles)
}
