//! Handles the debug records that SimplifyCFG is about to drop.
//!
//! SimplifyCFG deletes a block that holds only an unconditional branch, and the block's records go
//! with it. The variable then seems to keep its previous value. In an ordinary function that value
//! soon dies, but a coroutine frame preserves it, so the debugger would go on showing it.

use std::collections::HashSet;

use once_cell::unsync::Lazy;

use super::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed, Selection, Variable};
use wasmlower_ir::{Block, Dominators, Function, Instruction, Opcode};

/// For each record in such a block, marks the variable as unavailable where the paths join, unless
/// the variable already has a record there.
pub(super) fn run(coroutine: Function) {
    let records = coroutine.debug_records(Selection::All);
    let stated: HashSet<(Instruction, Variable)> =
        records.iter().map(|placed| (placed.position(), placed.record.variable)).collect();
    let dominators = Lazy::new(|| Dominators::of(coroutine));
    let is_own_value = |placed: &&Placed| {
        placed.record.kind == Kind::Value && !placed.record.variable.is_inlined()
    };
    for placed in records.iter().filter(is_own_value) {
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
