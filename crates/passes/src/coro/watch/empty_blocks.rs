//! Handles the debug records that SimplifyCFG is about to drop.
//!
//! SimplifyCFG deletes a block that holds only an unconditional branch, and the block's records go
//! with it. The variable then seems to keep its previous value.

use std::collections::HashMap;

use once_cell::unsync::Lazy;

use crate::coro::formula::Formula;
use wasmlower_ir::debug::{Fragment, Kind, Placed, Record, Variable};
use wasmlower_ir::{Block, Dominators, Function, Instruction, Opcode};

/// Handles the blocks that are empty now.
pub(super) fn run(coroutine: Function, records: &[Placed]) {
    end_values(coroutine, records, target_of_empty_block);
}

/// Handles the blocks that inlining may empty. Jump threading deletes those too, and no extension
/// point lies between the two. This early, a join lacks a record only if the variable is dead there.
pub(super) fn anticipate(coroutine: Function, records: &[Placed]) {
    let mut edges: HashMap<Block, usize> = HashMap::new();
    for successor in coroutine.blocks().flat_map(Block::successors) {
        *edges.entry(successor).or_default() += 1;
    }
    let mut joins: HashMap<Block, Instruction> = HashMap::new();
    for block in Vec::from_iter(coroutine.blocks()).into_iter().rev() {
        let join = match normal_successor(block) {
            Some(next) if edges[&next] > 1 => Some(first_real(next)),
            next => next.and_then(|next| joins.get(&next).copied()),
        };
        joins.extend(join.map(|join| (block, join)));
    }
    end_values(coroutine, records, |position| joins.get(&position.block()).copied());
}

/// Marks each record's variable as unavailable where its path joins others, unless the variable
/// already has a record there.
fn end_values(
    coroutine: Function,
    records: &[Placed],
    join_after: impl Fn(Instruction) -> Option<Instruction>,
) {
    let mut stated: HashMap<(Instruction, Variable), Vec<Option<Fragment>>> = HashMap::new();
    for placed in records {
        let Record { variable, fragment, .. } = placed.record;
        stated.entry((placed.position(), variable)).or_default().push(fragment);
    }
    let dominators = Lazy::new(|| Dominators::of(coroutine));
    for placed in records.iter().filter(|placed| placed.record.kind == Kind::Value) {
        let (position, record) = (placed.position(), &placed.record);
        let Some(join) = join_after(position) else { continue };
        let fragments = stated.entry((join, record.variable)).or_default();
        if !fragments.iter().any(|&other| Fragment::overlap(other, record.fragment))
            && !dominators.dominates(position, join)
        {
            Formula::default().state(record, join);
            fragments.push(record.fragment);
        }
    }
}

/// The block that runs next, if only an exception can prevent that.
fn normal_successor(block: Block) -> Option<Block> {
    match block.terminator().opcode() {
        Opcode::Invoke => block.successors().next(),
        _ => block.only_successor(),
    }
}

/// If `branch` is unconditional and its block does nothing else, returns the instruction that runs
/// next.
fn target_of_empty_block(branch: Instruction) -> Option<Instruction> {
    let block = branch.block();
    block.only_successor().filter(|_| first_real(block) == branch).map(first_real)
}

fn first_real(block: Block) -> Instruction {
    let is_real = |i: &Instruction| i.opcode() != Opcode::Phi && !i.is_debug_record();
    block.instructions().find(is_real).expect("a block has a terminator")
}
