//! Builds the switches that lead from the dispatch block to each re-entry point.
//!
//! An edge into the middle of a loop would make the loop irreducible. Wasm has only structured
//! control flow, so the backend would have to repair that with slow code. The path to a re-entry
//! point inside loops therefore goes through the header of each loop, and each header switches on
//! the label again. An *arrival* is the block at which the path to one re-entry point ends.

use std::collections::HashMap;

use crate::unwind::frame::Slot;
use wasmlower_ir::{Block, Builder};

/// Makes the dispatch block switch straight to each arrival, whose label is its index plus 1.
pub(in crate::unwind) fn direct(dispatch_block: Block, label: Slot, arrivals: &[Block]) {
    switch(dispatch_block, label, (1..).zip(arrivals.iter().copied()).collect());
}

/// Replaces the edges that [`direct`] made by paths through the loop headers. Each arrival comes
/// with the headers of the loops around it, innermost first.
///
/// The values that are live at an arrival must be in memory already, because the headers' phis get
/// poison on the new edges.
pub(in crate::unwind) fn through_loops(
    dispatch_block: Block,
    label: Slot,
    arrivals: impl Iterator<Item = (Block, Vec<Block>)>,
) {
    /// A block that switches on the label: the dispatch block or a loop header.
    struct Hub {
        block: Block,
        /// The block through which the enclosing switch enters this one.
        entry: Block,
        cases: Vec<(u32, Block)>,
    }

    let mut hubs = vec![Hub { block: dispatch_block, entry: dispatch_block, cases: Vec::new() }];
    let mut hub_of: HashMap<Block, usize> = HashMap::new();
    for (number, (arrival, headers)) in (1..).zip(arrivals) {
        let mut next = arrival;
        // Only an unwind can enter a pad.
        for header in headers.into_iter().filter(|header| header.pad().is_none()) {
            let index = *hub_of.entry(header).or_insert_with(|| {
                let (entry, body) = open_header(header);
                hubs.push(Hub { block: header, entry, cases: vec![(0, body)] });
                hubs.len() - 1
            });
            hubs[index].cases.push((number, next));
            next = hubs[index].entry;
        }
        hubs[0].cases.push((number, next));
    }
    if hubs.len() > 1 {
        hubs.into_iter().for_each(|hub| switch(hub.block, label, hub.cases));
    }
}

/// Splits `header` after its phis. Returns a new predecessor of it, and the block with the rest.
fn open_header(header: Block) -> (Block, Block) {
    let first = header.first_insertion_point().expect("the header is no pad");
    let body = first.split_before("loop.body");
    let entry = header.function().append_block("loop.reenter");
    Builder::at_end(entry).branch(header);
    header.phis().for_each(|phi| phi.add_incoming(phi.ty().poison(), entry));
    (entry, body)
}

/// Ends `block` with a switch on `label`. The most common target becomes the default, so that each
/// of several nested loops does not list every label.
pub(in crate::unwind) fn switch(block: Block, label: Slot, mut cases: Vec<(u32, Block)>) {
    let mut counts: HashMap<Block, usize> = HashMap::new();
    cases.iter().for_each(|&(_, target)| *counts.entry(target).or_default() += 1);
    let targets = cases.iter().map(|&(_, target)| target);
    let default = targets.max_by_key(|target| counts[target]).expect("there is a point");
    cases.retain(|&(_, target)| target != default);

    let builder = Builder::replacing_terminator(block);
    if cases.is_empty() {
        builder.branch(default);
    } else {
        builder.switch(label.load(&builder, "label"), &cases, default);
    }
}
