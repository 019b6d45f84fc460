//! Moving a region to a function of its own.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::analysis::group::group;
use crate::unwind::frame::{Frame, Slot};
use crate::unwind::mechanism::js::abi::letter;
use crate::unwind::reentry::{carry_stranded, demote_phis, dispatch};
use wasmlower_ir::outline::{self, Passing};
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Loops, Value};

/// A region with more inputs gets them in a structure. Each number of arguments needs a wrapper of
/// its own, and most programs import those for up to this many anyway.
pub(super) const MOST_ARGUMENTS: usize = 4;

pub(in super::super) struct Region {
    /// Each block comes before its successors, except along the back edge of a loop.
    pub(super) blocks: Vec<Block>,
    pub(super) members: HashSet<Block>,
    /// The calls that have a handler.
    pub(super) calls: Vec<Call>,
    /// The calls that may throw and have no handler.
    pub(super) unhandled: HashSet<Call>,
}

impl Region {
    pub(in super::super) fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    pub(in super::super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub(in super::super) fn calls(&self) -> &[Call] {
        &self.calls
    }

    pub(in super::super) fn has_unhandled_calls(&self) -> bool {
        !self.unhandled.is_empty()
    }

    /// Returns the call that takes the region's place, and the block that sends an exception from
    /// it to its handler or to `unhandled`. The handlers must no longer be pads.
    pub(in super::super) fn outline(
        mut self,
        frame: &mut Frame,
        unhandled: Option<Block>,
    ) -> (Call, Block) {
        let function = self.blocks[0].function();
        let entries = self.separate_entries();
        let loops = Loops::of(function);
        let on_exception = self.cut_handlers(frame, unhandled);
        let exits = self.separate_exits();

        let [call, dispatch_block] =
            ["region.call", "region.dispatch"].map(|name| function.append_block(name));
        let label = (entries.len() > 1).then(|| frame.slot(function.module().int(32)));
        let arrivals = enter_through(call, dispatch_block, label, &entries);

        // These temporary edges bypass the region, so that `carry_stranded` moves to the frame each
        // value that is defined in the region and used outside it.
        let ways_out: Vec<(u32, Block)> =
            (0..).zip(exits.iter().copied().chain([on_exception])).collect();
        Builder::at_end(call).switch(function.module().int(32).poison(), &ways_out, dispatch_block);
        carry_stranded(function, frame);
        Builder::replacing_terminator(call).branch(dispatch_block);

        if let Some(label) = label {
            let nest = |&(_, target): &(Block, Block)| {
                loops.around(target).take_while(|&h| self.contains(h)).collect()
            };
            dispatch::through_loops(
                dispatch_block,
                label,
                arrivals.into_iter().zip(entries.iter().map(nest)),
            );
        }
        (extract(function, dispatch_block, &exits), on_exception)
    }

    /// For each block that is entered from outside the region, merges those edges into one new
    /// edge. Returns the two ends of each new edge.
    fn separate_entries(&self) -> Vec<(Block, Block)> {
        let separate = |&block: &Block| {
            let mut sources = block.predecessors();
            sources.retain(|&source| !self.contains(source));
            (!sources.is_empty()).then(|| new_edge(block, &sources, ".enter"))
        };
        self.blocks.iter().filter_map(separate).collect()
    }

    /// For each outside block that the region branches to, merges those edges into one new edge.
    /// Returns the outer end of each new edge.
    fn separate_exits(&self) -> Vec<Block> {
        let edges =
            self.blocks.iter().flat_map(|&from| from.successors().map(move |to| (to, from)));
        let leaving = group(edges.filter(|&(to, _)| !self.contains(to)));
        leaving
            .into_iter()
            .map(|(target, sources)| new_edge(target, &sources, ".leave").1)
            .collect()
    }

    /// Turns the invokes into calls that store their handler's label in the frame. Returns a block
    /// that switches on that label after an exception.
    fn cut_handlers(&mut self, frame: &mut Frame, unhandled: Option<Block>) -> Block {
        let function = self.blocks[0].function();
        let mut cases: Vec<(u32, Block)> = Vec::from_iter(unhandled.map(|block| (0, block)));
        let mut labels: HashMap<Call, u32> = self.unhandled.iter().map(|&call| (call, 0)).collect();
        let handled =
            self.calls.iter().map(|&call| (call.handler().expect("it is an invoke"), call));
        for (handler, invokes) in group(handled) {
            let blocks: Vec<Block> = invokes.iter().map(|invoke| invoke.block()).collect();
            let target = handler.split_predecessors(&blocks, ".outlined");
            demote_phis(&[target], frame);
            labels.extend(invokes.into_iter().map(|invoke| (to_call(invoke), cases.len() as u32)));
            cases.push((cases.len() as u32, target));
        }

        let on_exception = function.append_block("region.threw");
        Builder::at_end(on_exception).branch(cases[0].1);
        if cases.len() > 1 {
            let slot = frame.slot(function.module().int(32));
            self.store_labels(slot, &labels);
            dispatch::switch(on_exception, slot, cases);
        }
        on_exception
    }

    /// Stores each call's label before it, unless the slot already holds that label on every path.
    fn store_labels(&self, slot: Slot, labels: &HashMap<Call, u32>) {
        let mut at_end: HashMap<Block, u32> = HashMap::new();
        for &block in &self.blocks {
            let mut incoming =
                block.predecessors().into_iter().map(|from| at_end.get(&from).copied());
            let first = incoming.next().flatten();
            let mut current = first.filter(|_| incoming.all(|other| other == first));
            for call in block.instructions().filter_map(Instruction::as_call) {
                let Some(&label) = labels.get(&call) else { continue };
                if current.replace(label) != Some(label) {
                    slot.set(&Builder::before(call.instruction()), label);
                }
            }
            at_end.extend(current.map(|label| (block, label)));
        }
    }
}

/// Routes the edges from `sources` to `target` through two new blocks, the first with their phis.
fn new_edge(target: Block, sources: &[Block], suffix: &str) -> (Block, Block) {
    let first = target.split_predecessors(sources, suffix);
    (first, first.terminator().split_before(""))
}

/// Turns `invoke` into a call. If it cannot return, its block ends in `unreachable`, which saves
/// the region an exit.
fn to_call(invoke: Call) -> Call {
    let is_dead_end = invoke.normal_destination().is_some_and(Block::is_dead_end);
    let call = invoke.without_handler();
    if is_dead_end {
        Builder::replacing_terminator(call.block()).unreachable();
    }
    call
}

/// Redirects each edge in `entries` through `call` and `dispatch_block`. Returns the blocks that
/// the dispatch block goes to.
fn enter_through(
    call: Block,
    dispatch_block: Block,
    label: Option<Slot>,
    entries: &[(Block, Block)],
) -> Vec<Block> {
    for (&(outside, target), number) in entries.iter().zip(1..) {
        let builder = Builder::replacing_terminator(outside);
        if let Some(label) = label {
            label.set(&builder, number);
            label.set(&Builder::at_start(target), 0);
        }
        builder.branch(call);
    }
    let arrivals: Vec<Block> = entries.iter().map(|&(_, target)| target).collect();
    Builder::at_end(dispatch_block).branch(arrivals[0]);
    label.inspect(|&label| dispatch::direct(dispatch_block, label, &arrivals));
    arrivals
}

fn extract(function: Function, dispatch_block: Block, exits: &[Block]) -> Call {
    let flow = Flow::of(function);
    let exits: HashSet<usize> = exits.iter().map(|&exit| flow.node(exit)).collect();
    let reached = flow.graph.spread(vec![flow.node(dispatch_block)], |node| !exits.contains(&node));
    let mut nodes: Vec<usize> = reached.filter(|node| !exits.contains(node)).collect();
    nodes[1..].sort_unstable();
    let blocks: Vec<Block> = nodes.into_iter().map(|node| flow.blocks[node]).collect();

    let inputs = inputs_of(&blocks);
    let is_word = |value: &Value| letter(function.module(), value.ty()) == Some('i');
    let are_few = inputs.len() <= MOST_ARGUMENTS && inputs.iter().all(is_word);
    outline::extract(
        &blocks,
        "guarded",
        if are_few { Passing::Arguments } else { Passing::Structure },
    )
}

/// The parameters and the results from outside that `blocks` use.
pub(super) fn inputs_of(blocks: &[Block]) -> HashSet<Value> {
    let members: HashSet<Block> = blocks.iter().copied().collect();
    let parameters: HashSet<Value> = blocks[0].function().parameters().collect();
    let is_input = |value: &Value| {
        parameters.contains(value)
            || value.as_instruction().is_some_and(|i| !members.contains(&i.block()))
    };
    let users = blocks.iter().flat_map(|block| block.instructions());
    users.flat_map(|user| user.value().operands()).filter(is_input).collect()
}
