//! Decides what becomes of each call in one function. It works on plain data, without LLVM.

use crate::analysis::effects::Unwinds;
use crate::analysis::graph::Graph;

/// What the decision needs to know about one call. Blocks are nodes of the flow graph.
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
    /// Whether an exception reaches its handler through a guard. If not, the backend gets it there.
    pub(super) guards_handlers: bool,
    /// Whether this function's exception handlers are to run.
    pub(super) runs_handlers: bool,
    pub(super) plain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::unwind) enum Role {
    /// The call is unreachable once the handlers that cannot run have been dropped.
    Dead,
    Setjmp,
    /// An unwind out of the call leaves the function, or the backend sends it to its handler.
    Unguarded,
    /// The call needs a guard only to reach its landing pad. A longjmp continues to the caller.
    GuardsHandler,
    /// The call's guard must also test whether a longjmp targets one of this function's setjmps.
    GuardsSetjmp,
}

impl Role {
    pub(super) fn has_guard(self) -> bool {
        match self {
            Self::Dead | Self::Setjmp | Self::Unguarded => false,
            Self::GuardsHandler | Self::GuardsSetjmp => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Decision {
    pub(super) role: Role,
    /// An invoke that does not keep its handler becomes a call.
    pub(super) keeps_handler: bool,
}

#[derive(Default)]
pub(super) struct Roles {
    /// One for each site.
    pub(super) decisions: Vec<Decision>,
    /// For each block, whether any part of it may run after a setjmp.
    pub(super) after_setjmp: Vec<bool>,
    /// Whether one activation of the function may make two or more `GuardsSetjmp` calls.
    pub(super) repeats: bool,
}

impl Roles {
    /// `flow` lacks the edges from invokes to their handlers. `sites` are in function order.
    pub(super) fn assign(flow: &Graph, sites: &[Site], rules: Rules) -> Self {
        let keeps_handler = |site: &Site| {
            let is_of_use = site.unwinds.throws() || !rules.guards_handlers;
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
            .any(|(site, &follows)| follows && live[site.block] && site.unwinds.jumps());

        let decision = |(site, &follows): (&Site, &bool)| {
            let keeps_handler = keeps_handler(site);
            let needs_guard_for_handler = keeps_handler && rules.guards_handlers;
            let role = if !live[site.block] {
                Role::Dead
            } else if site.is_setjmp {
                Role::Setjmp
            } else if can_reenter && follows && (site.unwinds.jumps() || needs_guard_for_handler) {
                Role::GuardsSetjmp
            } else if needs_guard_for_handler {
                Role::GuardsHandler
            } else {
                Role::Unguarded
            };
            Decision { role, keeps_handler }
        };
        let decisions: Vec<Decision> = sites.iter().zip(&follows_setjmp).map(decision).collect();

        let guards: Vec<bool> =
            decisions.iter().map(|decision| decision.role == Role::GuardsSetjmp).collect();
        let (follows_guard, _) = follow(&flow, sites, &guards);
        let repeats = guards.iter().zip(follows_guard).any(|(&guards, follows)| guards && follows);
        Self { decisions, after_setjmp, repeats }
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

    const RULES: Rules = Rules { guards_handlers: true, runs_handlers: true, plain: false };

    fn call(block: usize) -> Site {
        Site { block, is_setjmp: false, unwinds: Unwinds::ANYHOW, handler: None }
    }

    fn setjmp(block: usize) -> Site {
        Site { is_setjmp: true, unwinds: Unwinds::NEVER, ..call(block) }
    }

    fn invoke(block: usize, handler: usize, unwinds: Unwinds) -> Site {
        Site { handler: Some(handler), unwinds, ..call(block) }
    }

    fn plan(edges: &[(usize, usize)], sites: &[Site], rules: Rules) -> Roles {
        Roles::assign(&Graph::new(4, edges.iter().copied()), sites, rules)
    }

    fn roles(plan: &Roles) -> Vec<Role> {
        plan.decisions.iter().map(|decision| decision.role).collect()
    }

    #[test]
    fn a_call_before_setjmp_is_unguarded_unless_plain() {
        let sites = [call(0), setjmp(0), call(0)];
        assert_eq!(roles(&plan(&[], &sites, RULES)), [Unguarded, Setjmp, GuardsSetjmp]);
        let plain = Rules { plain: true, ..RULES };
        assert_eq!(roles(&plan(&[], &sites, plain)), [GuardsSetjmp, Setjmp, GuardsSetjmp]);
    }

    #[test]
    fn a_loop_puts_an_earlier_call_after_setjmp() {
        let plan = plan(&[(0, 1), (1, 1)], &[call(0), call(1), setjmp(1)], RULES);
        assert_eq!(roles(&plan), [Unguarded, GuardsSetjmp, Setjmp]);
        assert!(plan.repeats);
    }

    #[test]
    fn calls_on_exclusive_paths_do_not_repeat() {
        let sites = [setjmp(0), call(1), call(2)];
        assert!(!plan(&[(0, 1), (0, 2)], &sites, RULES).repeats);
        assert!(plan(&[(0, 1), (0, 2), (1, 2)], &sites, RULES).repeats);
    }

    #[test]
    fn a_handler_dies_with_the_last_invoke_that_can_throw() {
        let sites = [setjmp(0), invoke(0, 2, Unwinds::JUMPS), call(2)];
        let plan = plan(&[(0, 1)], &sites, RULES);
        assert_eq!(roles(&plan), [Setjmp, GuardsSetjmp, Dead]);
        assert!(!plan.decisions[1].keeps_handler);
    }

    #[test]
    fn a_setjmp_reaches_calls_through_a_handler() {
        let sites = [setjmp(0), invoke(0, 2, Unwinds::THROWS), call(2)];
        assert_eq!(roles(&plan(&[(0, 1)], &sites, RULES)), [Setjmp, GuardsSetjmp, GuardsSetjmp]);
        let by_backend = Rules { guards_handlers: false, ..RULES };
        assert_eq!(roles(&plan(&[(0, 1)], &sites, by_backend)), [Setjmp, Unguarded, GuardsSetjmp]);
    }

    #[test]
    fn a_setjmp_that_nothing_can_jump_to_needs_no_guard() {
        let sites = [call(0), setjmp(0), invoke(0, 2, Unwinds::THROWS)];
        assert_eq!(roles(&plan(&[(0, 1)], &sites, RULES)), [Unguarded, Setjmp, GuardsHandler]);
    }

    #[test]
    fn handlers_outside_the_allow_list_are_dropped() {
        let rules = Rules { runs_handlers: false, ..RULES };
        let sites = [invoke(0, 2, Unwinds::ANYHOW), setjmp(2), call(2)];
        assert_eq!(roles(&plan(&[(0, 1)], &sites, rules)), [Unguarded, Dead, Dead]);
    }
}
