//! Handles the debug records that SimplifyCFG is about to drop.
//!
//! SimplifyCFG deletes a block that holds only an unconditional branch, and the block's records go
//! with it. The variable then seems to keep its previous value.

use std::collections::HashSet;

use once_cell::unsync::Lazy;

use crate::coro::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed, Variable};
use wasmlower_ir::{Block, Dominators, Function, Instruction, Opcode};

/// For each record in such a block, marks the variable as unavailable where the paths join, unless
/// the variable already has a record there.
pub(super) fn run(coroutine: Function, records: &[Placed]) {
    let stated: HashSet<(Instruction, Variable)> =
        records.iter().map(|placed| (placed.position(), placed.record.variable)).collect();
    let dominators = Lazy::new(|| Dominators::of(coroutine));
    for placed in records.iter().filter(|placed| placed.record.kind == Kind::Value) {
        let branch = placed.position();
        if let Some(join) = target_of_empty_block(branch)
            && !dominators.dominates(branch, join)
            && !stated.contains(&(join, placed.record.variable))
        {
            Formula::default().state(&placed.record, join);
        }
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
