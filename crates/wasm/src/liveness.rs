//! Which locals may be read before they are next written.
//!
//! Locals are solved 64 at a time, and each such *group* visits only the blocks in which one of its locals
//! is live. So the memory that this takes does not grow with the product of locals and blocks. A local is
//! followed no further once its answer is known, so one that is live at many labels takes no longer.

use std::collections::BinaryHeap;

use crate::body::{Body, Label, Op, Plain};
use crate::flow::Flow;
use crate::outline::Outline;

const GROUP: u32 = u64::BITS;

struct Access {
    block: usize,
    /// The local's bit in its group.
    bit: u64,
    is_read: bool,
}

struct Solver {
    predecessors: Vec<Vec<usize>>,
    is_asked: Vec<bool>,
    /// For each block, the locals of one group that are live at its start, and those that it writes.
    live: Vec<u64>,
    written: Vec<u64>,
}

/// The locals that are live where a branch to any of `labels` goes, or would be if an exception were thrown
/// there. They are in order.
pub fn live_at(body: &Body, labels: impl IntoIterator<Item = Label>) -> Vec<u32> {
    let outline = Outline::of(body);
    let flow = Flow::of(body, &outline);
    let mut is_asked: Vec<bool> = vec![false; flow.blocks.len()];
    for label in labels {
        let target = outline.extent(label).target;
        is_asked[flow.block_at(target)] = true;
        is_asked[flow.handler_at(target)] = true;
    }

    let (mut solver, mut locals) = (Solver::new(&flow, is_asked), Vec::new());
    for (accesses, first) in
        accesses_by_group(body, &flow).iter().zip((0..).step_by(GROUP as usize))
    {
        let bits = solver.solve(accesses);
        locals.extend((0..GROUP).filter(|bit| bits >> bit & 1 != 0).map(|bit| first + bit));
    }
    locals
}

fn accesses_by_group(body: &Body, flow: &Flow) -> Vec<Vec<Access>> {
    let mut groups: Vec<Vec<Access>> = Vec::new();
    groups.resize_with(body.locals.len().div_ceil(GROUP as usize), Vec::new);
    for (at, instruction) in body.instructions.iter().enumerate() {
        let (local, is_read) = match instruction.op {
            Op::Plain(Plain::LocalGet(local)) => (local, true),
            Op::Plain(Plain::LocalSet(local) | Plain::LocalTee(local)) => (local, false),
            _ => continue,
        };
        let access = Access { block: flow.block_at(at), bit: 1 << (local % GROUP), is_read };
        groups[(local / GROUP) as usize].push(access);
    }
    groups
}

impl Solver {
    fn new(flow: &Flow, is_asked: Vec<bool>) -> Self {
        let count = flow.blocks.len();
        let mut predecessors: Vec<Vec<usize>> = vec![Vec::new(); count];
        for (index, block) in flow.blocks.iter().enumerate() {
            block.successors().for_each(|successor| predecessors[successor].push(index));
        }
        Self { predecessors, is_asked, live: vec![0; count], written: vec![0; count] }
    }

    /// Returns the locals of the group that are live at the start of a block that is asked about.
    fn solve(&mut self, accesses: &[Access]) -> u64 {
        let mut reached: Vec<usize> = Vec::new();
        for &Access { block, bit, is_read } in accesses {
            if !is_read {
                self.written[block] |= bit;
            } else if self.written[block] & bit == 0 {
                reached.extend((self.live[block] == 0).then_some(block));
                self.live[block] |= bit;
            }
        }
        // Later blocks go first, so that most are visited once.
        let mut pending: BinaryHeap<usize> = reached.iter().copied().collect();
        let mut found: u64 = 0;
        while let Some(block) = pending.pop() {
            found |= if self.is_asked[block] { self.live[block] } else { 0 };
            let open = self.live[block] & !found;
            for &before in self.predecessors[block].iter().take_while(|_| open != 0) {
                let new = open & !self.written[before] & !self.live[before];
                if new != 0 {
                    reached.extend((self.live[before] == 0).then_some(before));
                    self.live[before] |= new;
                    pending.push(before);
                }
            }
        }
        reached.into_iter().for_each(|block| self.live[block] = 0);
        accesses.iter().for_each(|access| self.written[access.block] = 0);
        found
    }
}
