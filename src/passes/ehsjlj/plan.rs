//! Decides what becomes of each call in one function. It works on plain data, without LLVM.

use super::config::Mechanism;
use crate::analysis::effects::Unwinds;
use crate::analysis::graph::Graph;

/// A call that may concern the lowering.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub(super) block: usize,
    pub(super) is_setjmp: bool,
    pub(super) unwinds: Unwinds,
    /// The block that an invoke unwinds to.
    pub(super) handler: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) mechanism: Mechanism,
    /// Whether this function's exception handlers are to run.
    pub(super) runs_handlers: bool,
    pub(super) plain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Nothing reaches the call once handlers have been dropped.
    Dead,
    Setjmp,
    /// Whatever unwinds out of the call may leave the function, or is the backend's to catch.
    Unguarded,
    /// Guarded for its exception handler alone. A longjmp is passed on.
    GuardsHandler,
    /// A longjmp out of the call may be for one of this function's setjmps.
    GuardsSetjmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub(super) role: Role,
    /// An invoke that does not keep its handler becomes a call.
    pub(super) keeps_handler: bool,
}

pub(super) struct Plan {
    /// One for each site.
    pub(super) steps: Vec<Step>,
    /// For each block, whether any part of it may run after a setjmp.
    pub(super) after_setjmp: Vec<bool>,
    /// Whether one activation may make two or more calls that guard a setjmp.
    pub(super) repeats: bool,
}

impl Plan {
    /// `flow` lacks the edges from invokes to their handlers. `sites` are in function order.
    pub(super) fn new(flow: &Graph, sites: &[Site], rules: Rules) -> Self {
        let keeps_handler = |site: &Site| {
            let is_of_use = site.unwinds.throws || rules.mechanism == Mechanism::Wasm;
            site.handler.is_some() && rules.runs_handlers && !site.is_setjmp && is_of_use
        };
        let mut flow = flow.clone();
        for site in sites.iter().filter(|site| keeps_handler(site)) {
            flow.add_edge(site.block, site.handler.expect("it has a handler to keep"));
        }

        let live = flow.reachable([0]);
        let is_setjmp: Vec<bool> = sites.iter().map(|s| s.is_setjmp && live[s.block]).collect();
        let (mut follows_setjmp, mut after_setjmp) = follow(&flow, sites, &is_setjmp);
        if rules.plain && is_setjmp.contains(&true) {
            follows_setjmp.fill(true);
            after_setjmp.clone_from(&live);
        }
        let can_reenter = (sites.iter().zip(&follows_setjmp))
            .any(|(site, &follows)| follows && live[site.block] && site.unwinds.jumps);

        let step = |(site, &follows): (&Site, &bool)| {
            let keeps_handler = keeps_handler(site);
            let is_wrapped = keeps_handler && rules.mechanism != Mechanism::Wasm;
            let role = if !live[site.block] {
                Role::Dead
            } else if site.is_setjmp {
                Role::Setjmp
            } else if can_reenter && follows && (site.unwinds.jumps || is_wrapped) {
                Role::GuardsSetjmp
            } else if is_wrapped {
                Role::GuardsHandler
            } else {
                Role::Unguarded
            };
            Step { role, keeps_handler }
        };
        let steps: Vec<Step> = sites.iter().zip(&follows_setjmp).map(step).collect();

        let guards: Vec<bool> = steps.iter().map(|step| step.role == Role::GuardsSetjmp).collect();
        let (follows_guard, _) = follow(&flow, sites, &guards);
        let repeats = guards.iter().zip(follows_guard).any(|(&guards, follows)| guards && follows);
        Self { steps, after_setjmp, repeats }
    }

    pub(super) fn count(&self, role: Role) -> usize {
        self.steps.iter().filter(|step| step.role == role).count()
    }
}

/// Which sites, and which blocks in whole or part, may run after a site that is `marked`.
fn follow(flow: &Graph, sites: &[Site], marked: &[bool]) -> (Vec<bool>, Vec<bool>) {
    let marked_sites = sites.iter().zip(marked).filter(|&(_, &is_marked)| is_marked);
    let mut blocks = flow.reachable(marked_sites.flat_map(|(site, _)| flow.successors(site.block)));
    let visit = |(site, &is_marked): (&Site, &bool)| {
        let follows = blocks[site.block];
        blocks[site.block] |= is_marked;
        follows
    };
    let sites = sites.iter().zip(marked).map(visit).collect();
    (sites, blocks)
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    const JS: Rules = Rules { mechanism: Mechanism::Js, runs_handlers: true, plain: false };

    fn call(block: usize) -> Site {
        Site { block, is_setjmp: false, unwinds: Unwinds::ANYHOW, handler: None }
    }

    fn setjmp(block: usize) -> Site {
        Site { is_setjmp: true, unwinds: Unwinds::NEVER, ..call(block) }
    }

    fn invoke(block: usize, handler: usize, unwinds: Unwinds) -> Site {
        Site { handler: Some(handler), unwinds, ..call(block) }
    }

    fn plan(edges: &[(usize, usize)], sites: &[Site], rules: Rules) -> Plan {
        Plan::new(&Graph::new(4, edges.iter().copied()), sites, rules)
    }

    fn roles(plan: &Plan) -> Vec<Role> {
        plan.steps.iter().map(|step| step.role).collect()
    }

    #[test]
    fn a_call_before_setjmp_is_unguarded_unless_plain() {
        let sites = [call(0), setjmp(0), call(0)];
        assert_eq!(roles(&plan(&[], &sites, JS)), [Unguarded, Setjmp, GuardsSetjmp]);
        let plain = Rules { plain: true, ..JS };
        assert_eq!(roles(&plan(&[], &sites, plain)), [GuardsSetjmp, Setjmp, GuardsSetjmp]);
    }

    #[test]
    fn a_loop_puts_an_earlier_call_after_setjmp() {
        let plan = plan(&[(0, 1), (1, 1)], &[call(0), call(1), setjmp(1)], JS);
        assert_eq!(roles(&plan), [Unguarded, GuardsSetjmp, Setjmp]);
        assert!(plan.repeats);
    }

    #[test]
    fn calls_on_exclusive_paths_do_not_repeat() {
        let sites = [setjmp(0), call(1), call(2)];
        assert!(!plan(&[(0, 1), (0, 2)], &sites, JS).repeats);
        assert!(plan(&[(0, 1), (0, 2), (1, 2)], &sites, JS).repeats);
    }

    #[test]
    fn a_handler_dies_with_the_last_invoke_that_can_throw() {
        let sites = [setjmp(0), invoke(0, 2, Unwinds::JUMPS), call(2)];
        let plan = plan(&[(0, 1)], &sites, JS);
        assert_eq!(roles(&plan), [Setjmp, GuardsSetjmp, Dead]);
        assert!(!plan.steps[1].keeps_handler);
    }

    #[test]
    fn a_setjmp_reaches_calls_through_a_handler() {
        let sites = [setjmp(0), invoke(0, 2, Unwinds::THROWS), call(2)];
        assert_eq!(roles(&plan(&[(0, 1)], &sites, JS)), [Setjmp, GuardsSetjmp, GuardsSetjmp]);
        let wasm = Rules { mechanism: Mechanism::Wasm, ..JS };
        assert_eq!(roles(&plan(&[(0, 1)], &sites, wasm)), [Setjmp, Unguarded, GuardsSetjmp]);
    }

    #[test]
    fn a_setjmp_that_nothing_can_jump_to_needs_no_guard() {
        let sites = [call(0), setjmp(0), invoke(0, 2, Unwinds::THROWS)];
        assert_eq!(roles(&plan(&[(0, 1)], &sites, JS)), [Unguarded, Setjmp, GuardsHandler]);
    }

    #[test]
    fn handlers_outside_the_allow_list_are_dropped() {
        let rules = Rules { runs_handlers: false, ..JS };
        let sites = [invoke(0, 2, Unwinds::ANYHOW), setjmp(2), call(2)];
        assert_eq!(roles(&plan(&[(0, 1)], &sites, rules)), [Unguarded, Dead, Dead]);
    }
}
