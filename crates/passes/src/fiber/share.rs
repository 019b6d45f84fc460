//! Replaces a reload by an earlier one, where no call between them can have changed the thread.
//!
//! LLVM does this only where one reload dominates the other. Across the back edge of a loop it sees
//! two unrelated pointers, so it loads from memory what the previous iteration has just stored.

use std::collections::HashSet;

use super::reload::{self, Subject, subject_of};
use super::suspends;
use crate::analysis::flow::Flow;
use crate::analysis::graph::Graph;
use crate::analysis::group::group;
use crate::diagnostic::{Reporter, Statistic};
use wasmlower_ir::{Block, Builder, Call, Function, Loops, Opcode};

const SHARED: Statistic = Statistic {
    name: "NumSharedReloads",
    description: "Number of reloads replaced by an earlier one",
};

/// How many edges are followed back from each reload, so that the search stays linear.
const SEARCH_LIMIT: usize = 64;

#[derive(Default)]
struct Summary {
    may_suspend: bool,
    /// The reloads before the first call that may suspend.
    leading: Vec<Call>,
    /// The addresses that are reloaded after the last call that may suspend.
    trailing: HashSet<Subject>,
}

impl Summary {
    fn of(block: Block) -> Self {
        let mut summary = Self::default();
        for instruction in block.instructions() {
            if let Some(call) = instruction.as_call().filter(|&call| reload::is_reload(call)) {
                summary.leading.extend((!summary.may_suspend).then_some(call));
                summary.trailing.insert(subject_of(call));
            } else if suspends::is_opaque(instruction) {
                summary.may_suspend = true;
                summary.trailing = HashSet::new();
            }
        }
        summary
    }
}

struct Search {
    flow: Flow,
    backwards: Graph,
    loops: Loops,
    summaries: Vec<Summary>,
}

impl Search {
    fn new(function: Function) -> Self {
        let flow = Flow::of(function);
        let summaries = flow.blocks.iter().copied().map(Summary::of).collect();
        Self { backwards: flow.graph.reversed(), loops: Loops::of(function), summaries, flow }
    }

    /// Returns `None` if `reload`, one of its block's leading reloads, must stay. Otherwise returns
    /// the blocks, if any, that enter its loop and need a copy of it in its place.
    fn stand_ins(&self, reload: Call) -> Option<Vec<Block>> {
        let (subject, header) = (subject_of(reload), self.loops.around(reload.block()).next());
        let enters_loop = |from: Block, to: Block| {
            Some(to) == header
                && from.terminator().opcode() == Opcode::Br
                && !self.loops.around(from).any(|outer| outer == to)
        };
        let mut stand_ins: Vec<Block> = Vec::new();
        let mut pending: Vec<usize> = vec![self.flow.node(reload.block())];
        let mut seen: HashSet<usize> = HashSet::new();
        let mut budget = SEARCH_LIMIT;
        while let Some(node) = pending.pop() {
            if node == Flow::ENTRY {
                return None;
            }
            for earlier in self.backwards.successors(node) {
                budget = budget.checked_sub(1)?;
                let summary = &self.summaries[earlier];
                if summary.trailing.contains(&subject) {
                    continue;
                } else if enters_loop(self.flow.blocks[earlier], self.flow.blocks[node]) {
                    stand_ins.push(self.flow.blocks[earlier]);
                } else if summary.may_suspend {
                    return None;
                } else if seen.insert(earlier) {
                    pending.push(earlier);
                }
            }
        }
        Some(stand_ins)
    }
}

pub(crate) fn run(function: Function, reporter: &Reporter) {
    let search = Search::new(function);
    let leading = search.summaries.iter().flat_map(|summary| &summary.leading);
    let redundant: Vec<(Call, Vec<Block>)> =
        leading.filter_map(|&reload| Some((reload, search.stand_ins(reload)?))).collect();
    if redundant.is_empty() {
        return;
    }
    reporter.count(&SHARED, redundant.len());

    let mut placed: HashSet<(Subject, Block)> = HashSet::new();
    for (reload, stand_ins) in &redundant {
        for &block in stand_ins.iter().filter(|&&block| placed.insert((subject_of(*reload), block)))
        {
            Builder::before(block.terminator()).copy(reload.instruction());
        }
    }
    let redundant: HashSet<Call> = redundant.into_iter().map(|(reload, _)| reload).collect();
    let reloads = function.calls().filter(|&call| reload::is_reload(call));
    for (_, reloads) in group(reloads.map(|reload| (subject_of(reload), reload))) {
        let (dropped, kept): (Vec<Call>, Vec<Call>) =
            reloads.into_iter().partition(|reload| redundant.contains(reload));
        Call::replace_with_reaching(&dropped, &kept);
    }
}
