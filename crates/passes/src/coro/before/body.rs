//! A coroutine's suspends, and the places where its variables must be stated again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::successors;

use super::reaching::Order;
use crate::analysis::crossing::{Crossings, Point};
use crate::analysis::flow::Flow;
use crate::analysis::liveness;
use crate::coro::formula::Formula;
use crate::coro::shielded;
use wasmlower_ir::debug::Variable;
use wasmlower_ir::{Block, Function, Instruction, Location, Opcode, Value};

/// Why variables are restated at a place. Each reason applies to all the variables that the reasons
/// above it apply to, and to more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    /// The frame has just been created, and the splitter may move allocas into it.
    Frame,
    /// Paths join here, and a value may be in a register on one and in the frame on another.
    Join,
    /// The coroutine resumes here, so the earlier records will be in another function.
    Resume,
}

pub(super) struct Body {
    pub(super) order: Order,
    flow: Flow,
    pub(super) points: HashMap<Instruction, Point>,
    crossings: Crossings,
    /// By block.
    suspends: Vec<Vec<Instruction>>,
    restatements: Vec<Vec<(Instruction, Reason)>>,
    /// By block, whether it may run after a resume.
    resumed: Vec<bool>,
    /// The suspends in the other blocks.
    pub(super) first_suspends: Vec<Point>,
}

impl Body {
    /// With `to_the_end`, variables are described even where the frame is only freed.
    pub(super) fn of(coroutine: Function, to_the_end: bool) -> Self {
        let flow = Flow::of(coroutine);
        let points = flow.points();
        let suspends_in = |block: &Block| {
            block.instructions().filter(|&i| is_call(i, "llvm.coro.suspend")).collect()
        };
        let suspends: Vec<Vec<Instruction>> = flow.blocks.iter().map(suspends_in).collect();
        let marked: Vec<Point> = suspends.iter().flatten().map(|suspend| points[suspend]).collect();

        let resumed = flow
            .graph
            .reachable(marked.iter().flat_map(|point| flow.graph.successors(point.block)));
        let joins =
            flow.select(&resumed).into_iter().filter(|block| block.predecessors().len() > 1);
        let starts = (suspends.iter().flatten().filter_map(|&s| Some((s.next()?, Reason::Resume))))
            .chain(joins.filter_map(|block| Some((block.instructions().next()?, Reason::Join))))
            .chain(
                coroutine.coroutine_frame().and_then(|begin| Some((begin.next()?, Reason::Frame))),
            );
        let mut places: BTreeMap<Point, (Instruction, Reason)> = BTreeMap::new();
        let mut seen: HashSet<Block> = HashSet::new();
        for (start, reason) in starts {
            for place in first_solid(start, to_the_end, &mut seen) {
                places.entry(points[&place]).or_insert((place, reason));
            }
        }
        let mut restatements = vec![Vec::new(); flow.blocks.len()];
        places.into_iter().for_each(|(point, place)| restatements[point.block].push(place));

        let first_suspends = marked.iter().copied().filter(|at| !resumed[at.block]).collect();
        let (order, crossings) =
            (Order::of(&flow.graph), Crossings::new(flow.graph.clone(), marked));
        Self { order, flow, points, crossings, suspends, restatements, resumed, first_suspends }
    }

    pub(super) fn point(&self, instruction: Instruction) -> Point {
        self.points[&instruction]
    }

    pub(super) fn is_only_in_ramp(&self, block: usize) -> bool {
        !self.resumed[block]
    }

    pub(super) fn restatements(&self, block: usize) -> &[(Instruction, Reason)] {
        &self.restatements[block]
    }

    /// Inserts padding between a suspend and the records that directly follow it. Without an
    /// instruction in between, the splitter would leave those records before the suspend.
    pub(super) fn pad_suspends(&self, described: HashSet<Instruction>) {
        let following = self.suspends().map(Instruction::next_real);
        following.filter(|next| described.contains(next)).for_each(shielded::add_padding);
    }

    /// In function order.
    pub(super) fn suspends(&self) -> impl Iterator<Item = Instruction> {
        self.suspends.iter().flatten().copied()
    }

    pub(super) fn suspends_in(&self, block: usize) -> &[Instruction] {
        &self.suspends[block]
    }

    /// The blocks in which any of `values` is live. `None` if one is an alloca, which counts as
    /// live everywhere.
    pub(super) fn live_blocks(
        &self,
        values: impl Iterator<Item = Value>,
    ) -> Option<HashSet<usize>> {
        let mut live: HashSet<usize> = HashSet::new();
        for value in values.filter(|value| !value.is_constant()).collect::<HashSet<Value>>() {
            let definition = value.as_instruction();
            definition.is_none_or(|i| i.opcode() != Opcode::Alloca).then_some(())?;
            let start = definition.map_or(0, |i| self.point(i).block);
            let uses =
                value.uses().into_iter().map(|(user, at)| self.point(user.place_of_use(at)).block);
            live.extend(
                liveness::value_range(&self.order.predecessors, start, uses).chain([start]),
            );
        }
        Some(live)
    }

    /// The indices of the suspends in `block` at which the variable loses its value, because it is
    /// out of scope or the block is not in `live`.
    pub(super) fn ends_of(
        &self,
        variable: Variable,
        block: usize,
        live: Option<&HashSet<usize>>,
    ) -> impl Iterator<Item = usize> {
        let is_dead = live.is_some_and(|live| !live.contains(&block));
        let ends = move |&&suspend: &&Instruction| {
            is_dead || !variable.is_in_scope_at(Location::of(suspend).outermost())
        };
        self.suspends[block].iter().filter(ends).map(|suspend| self.points[suspend].index)
    }

    /// For each use, whether a suspend may come between it and the definition of `value`. Each
    /// `lifetime.start` of an alloca counts as a new definition.
    pub(super) fn crosses_suspend(&self, value: Value, uses: &[Point]) -> Vec<bool> {
        let definition = value.as_instruction().map_or(Point::ENTRY, |i| self.point(i));
        let users = value.is_alloca().then(|| value.each_user().filter_map(Value::as_instruction));
        let lifetimes =
            users.into_iter().flatten().filter(|&user| is_call(user, "llvm.lifetime.start"));
        let mut starts: Vec<Point> =
            lifetimes.map(|start| self.point(start)).chain([definition]).collect();
        starts.sort();
        let mut crosses = vec![false; uses.len()];
        for &start in &starts {
            for (crosses, fate) in
                crosses.iter_mut().zip(self.crossings.reach(start, &starts, uses))
            {
                *crosses |= fate == Some(true);
            }
        }
        crosses
    }

    /// The phi of `block` that merges these values from these predecessors. If there is no such
    /// phi, the result is nowhere.
    pub(super) fn phi_of(&self, block: usize, incoming: &[(usize, &Formula)]) -> Formula {
        let values: HashMap<usize, Option<Value>> =
            incoming.iter().map(|&(from, f)| (from, f.lone_value())).collect();
        let matches = |phi: &Instruction| {
            phi.incoming().all(|(value, from)| {
                values.get(&self.flow.node(from)).is_none_or(|&v| v == Some(value))
            })
        };
        self.flow.blocks[block]
            .phis()
            .find(matches)
            .map(|phi| Formula::of(phi.value()))
            .unwrap_or_default()
    }
}

/// The first instruction on each path from `start` that SimplifyCFG is sure to leave in place. A
/// record before any other instruction is lost when SimplifyCFG hoists that instruction, or folds a
/// block that holds nothing else.
fn first_solid(
    start: Instruction,
    to_the_end: bool,
    seen: &mut HashSet<Block>,
) -> Vec<Instruction> {
    let is_solid = |instruction: &Instruction| {
        use Opcode::{Br, ICmp, LandingPad, Phi, Switch};
        let is_branching = match instruction.opcode() {
            Phi | Br | Switch | LandingPad => true,
            ICmp => instruction
                .operand(0)
                .as_instruction()
                .is_some_and(|i| is_call(i, "llvm.coro.suspend")),
            _ => instruction.is_funclet_pad(),
        };
        !is_branching
            && !is_call(*instruction, "llvm.lifetime.")
            && !is_call(*instruction, "llvm.dbg.")
    };
    let is_exit = |i: Instruction| {
        is_call(i, "llvm.coro.end") || (!to_the_end && is_call(i, "llvm.coro.free"))
    };
    let (mut pending, mut found) = (vec![start], Vec::new());
    while let Some(first) = pending.pop() {
        match successors(Some(first), |instruction| instruction.next()).find(is_solid) {
            Some(solid) => found.extend((!is_exit(solid)).then_some(solid)),
            None => {
                let next = first.block().successors().filter(|&block| seen.insert(block));
                pending.extend(next.filter_map(|block| block.instructions().next()));
            }
        }
    }
    found
}

fn is_call(instruction: Instruction, intrinsic: &str) -> bool {
    instruction.as_call().is_some_and(|call| call.is_intrinsic(intrinsic))
}
