//! Finds the suspends at which a function holds a *resource*, such as a lock.
//!
//! Nothing has been inlined yet, so a `std::lock_guard` is still a call at each end of its scope.
//! Each function gets a *summary* of what a call of it does, callees first. To keep false alarms
//! rare, a resource counts as held only if every path acquires it and no path releases it.

use std::collections::{HashMap, HashSet};

use super::places::{Place, Places};
use super::resources::{self, Operation};
use crate::analysis::calls::with_callers;
use crate::analysis::flow::Flow;
use crate::analysis::graph::Graph;
use crate::fiber::suspends::Suspends;
use wasmlower_ir::{Call, Function, Instruction, Module, Opcode};

/// Counts stop here, so that a loop that only acquires or only releases comes to an end.
const MOST_RESOURCES: usize = 8;

pub(super) struct Fault {
    pub(super) suspend: Instruction,
    pub(super) acquisition: Instruction,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    /// How many of its caller's resources it releases, and how many it acquires for its caller.
    releases: usize,
    acquires: usize,
    /// If it may suspend, how many of its caller's resources it is sure to have released by then.
    /// That is 1 for waiting on a condition variable.
    suspends_after: Option<usize>,
}

/// One for each acquisition, in module order.
pub(super) fn find(
    module: Module,
    suspends: &Suspends,
    operation_of: fn(Function) -> Option<Operation>,
) -> Vec<Fault> {
    let primitive = |function: Function| {
        let acquires = usize::from(operation_of(function)? == Operation::Acquire);
        Some((function, Summary { acquires, releases: 1 - acquires, suspends_after: None }))
    };
    let mut summaries: HashMap<Function, Summary> =
        module.functions().filter_map(primitive).collect();
    let involved = with_callers(summaries.keys().copied().collect());
    let is_analyzed = |f: &Function| involved.contains(f) && !summaries.contains_key(f);
    let functions: Vec<Function> = module.definitions().filter(is_analyzed).collect();

    let mut faults: HashMap<Function, Vec<Fault>> = HashMap::new();
    for function in callees_first(&functions) {
        let (summary, found) = Analysis::of(function, &summaries, suspends).run();
        summaries.insert(function, summary);
        faults.insert(function, found);
    }
    functions.iter().filter_map(|function| faults.remove(function)).flatten().collect()
}

fn callees_first(functions: &[Function]) -> Vec<Function> {
    let numbers: HashMap<Function, usize> = functions.iter().copied().zip(0..).collect();
    let root = functions.len();
    let mut graph = Graph::new(root + 1, (0..root).map(|number| (root, number)));
    for (caller, function) in functions.iter().enumerate() {
        let callees = function.calls().filter_map(|call| numbers.get(&call.called_function()?));
        callees.for_each(|&callee| graph.add_edge(caller, callee));
    }
    let order = graph.reverse_post_order(root).into_iter().rev();
    order.filter_map(|number| functions.get(number).copied()).collect()
}

#[derive(Clone, PartialEq)]
struct Held {
    /// The first argument of the acquisition: the lock, or the guard that holds it.
    owner: Option<Place>,
    acquisition: Instruction,
}

#[derive(Clone, Default, PartialEq)]
struct State {
    /// How many of the caller's resources may have been released.
    released: usize,
    held: Vec<Held>,
}

impl State {
    fn meet(&self, other: &Self) -> Self {
        let mut held = self.held.clone();
        held.retain(|one| other.held.iter().any(|other| other.owner == one.owner));
        held.truncate(other.held.len());
        Self { released: self.released.max(other.released), held }
    }

    /// A guard can be moved, so a release that has no acquisition of its own undoes the latest.
    fn release(&mut self, owner: Option<&Place>) {
        let own = self.held.iter().rposition(|held| held.owner.as_ref() == owner);
        match own.or(self.held.len().checked_sub(1)) {
            Some(index) => drop(self.held.remove(index)),
            None => self.released = MOST_RESOURCES.min(self.released + 1),
        }
    }
}

struct Analysis<'a> {
    flow: Flow,
    places: Places,
    summaries: &'a HashMap<Function, Summary>,
    suspends: &'a Suspends,
    /// The local objects through which the function acquires something.
    guards: HashSet<Place>,
}

impl<'a> Analysis<'a> {
    fn of(
        function: Function,
        summaries: &'a HashMap<Function, Summary>,
        suspends: &'a Suspends,
    ) -> Self {
        let (flow, places) = (Flow::of(function), Places::of(function));
        let mut analysis = Self { flow, places, summaries, suspends, guards: HashSet::new() };
        let acquisitions = function.calls().filter(|&call| analysis.summary_of(call).acquires > 0);
        let owners = acquisitions.filter_map(|call| analysis.owner_of(call));
        analysis.guards = owners.filter(|owner| owner.root.is_alloca()).collect();
        analysis
    }

    fn run(&self) -> (Summary, Vec<Fault>) {
        let (mut summary, mut faults) = (Summary::default(), Vec::new());
        let mut on_return: Option<State> = None;
        let mut reported: HashSet<Instruction> = HashSet::new();
        for (block, state) in self.flow.blocks.iter().zip(self.solve()) {
            let Some(mut state) = state else { continue };
            for call in block.instructions().filter_map(Instruction::as_call) {
                if let Some(State { released, held }) = self.while_suspended(call, &state) {
                    summary.suspends_after =
                        Some(summary.suspends_after.map_or(released, |other| other.min(released)));
                    let new = held
                        .iter()
                        .map(|held| held.acquisition)
                        .filter(|&site| reported.insert(site));
                    faults.extend(
                        new.map(|acquisition| Fault { suspend: call.instruction(), acquisition }),
                    );
                }
                self.release(call, &mut state);
                self.acquire(call, &mut state);
            }
            if block.terminator().opcode() == Opcode::Ret {
                on_return = Some(on_return.map_or(state.clone(), |other| other.meet(&state)));
            }
        }
        let State { released, held } = on_return.unwrap_or_default();
        (Summary { releases: released, acquires: held.len(), ..summary }, faults)
    }

    /// The state on entry to each block that can be reached.
    fn solve(&self) -> Vec<Option<State>> {
        let mut states: Vec<Option<State>> = vec![None; self.flow.blocks.len()];
        states[Flow::ENTRY] = Some(State::default());
        let mut pending = vec![Flow::ENTRY];
        while let Some(node) = pending.pop() {
            let block = self.flow.blocks[node];
            let mut state = states[node].clone().expect("a pending block has a state");
            let mut on_throw = State::default();
            for call in block.instructions().filter_map(Instruction::as_call) {
                self.release(call, &mut state);
                if call.handler().is_some() {
                    on_throw = state.clone();
                }
                self.acquire(call, &mut state);
            }
            let handler = block.terminator().as_call().and_then(Call::handler);
            for successor in block.successors() {
                let leaving = if handler == Some(successor) { &on_throw } else { &state };
                let next = self.flow.node(successor);
                let met =
                    Some(states[next].as_ref().map_or(leaving.clone(), |old| old.meet(leaving)));
                if met != states[next] {
                    states[next] = met;
                    pending.push(next);
                }
            }
        }
        states
    }

    /// What is held while `call` suspends, if it may.
    fn while_suspended(&self, call: Call, state: &State) -> Option<State> {
        let (mut state, owner) = (state.clone(), self.owner_of(call));
        (0..self.summary_of(call).suspends_after?).for_each(|_| state.release(owner.as_ref()));
        // A scheduler that is handed a lock releases it, once the fiber is off its stack. But a lock
        // that is the first field of an object has the address of that object.
        let is_scheduler = call.called_function().is_some_and(|f| self.suspends.is_point(f));
        state.held.retain(|held| {
            let is_guard = held.owner.as_ref().is_some_and(|owner| self.guards.contains(owner));
            !((is_scheduler || is_guard) && self.is_handed(held, call))
        });
        Some(state)
    }

    fn is_handed(&self, held: &Held, call: Call) -> bool {
        held.owner.is_some()
            && call.arguments().into_iter().any(|argument| self.places.at(argument) == held.owner)
    }

    /// Whether `call` runs code that we cannot see, and that may release a lock which it is handed.
    fn is_foreign(&self, call: Call) -> bool {
        call.called_function().is_none_or(|callee| {
            callee.is_declaration()
                && !callee.is_intrinsic()
                && !self.summaries.contains_key(&callee)
                && !resources::is_wait(callee)
        })
    }

    fn release(&self, call: Call, state: &mut State) {
        if !state.held.is_empty() && self.is_foreign(call) {
            state.held.retain(|held| !self.is_handed(held, call));
        }
        let Summary { releases, acquires, .. } = self.summary_of(call);
        for _ in acquires..releases {
            let owner = self.owner_of(call);
            // The destructor of a guard that has been unlocked releases nothing.
            let is_idle = owner.as_ref().is_some_and(|owner| self.guards.contains(owner))
                && state.held.iter().all(|held| held.owner != owner)
                && call.called_function().is_some_and(|f| f.value().source_name().contains("::~"));
            if !is_idle {
                state.release(owner.as_ref());
            }
        }
    }

    fn acquire(&self, call: Call, state: &mut State) {
        let Summary { releases, acquires, .. } = self.summary_of(call);
        for _ in releases..acquires {
            state.held.push(Held { owner: self.owner_of(call), acquisition: call.instruction() });
        }
        state.held.truncate(MOST_RESOURCES);
    }

    fn summary_of(&self, call: Call) -> Summary {
        let known = call.called_function().and_then(|callee| self.summaries.get(&callee));
        let mut summary = known.copied().unwrap_or_default();
        // What a suspend point does inside does not matter, since the user has said that it suspends.
        let inner = summary.suspends_after.unwrap_or(0);
        summary.suspends_after = self.suspends.at(call.instruction()).then_some(inner);
        summary
    }

    fn owner_of(&self, call: Call) -> Option<Place> {
        self.places.at(*call.arguments().first()?)
    }
}
