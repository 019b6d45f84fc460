//! Assignments that SimplifyCFG is about to forget.
//!
//! It deletes a block that only branches on, together with its records. An ordinary function soon
//! loses the variable's previous value too, but a frame keeps it, and we would go on showing it.

use std::collections::HashSet;

use once_cell::unsync::Lazy;

use super::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed, Selection, Variable};
use wasmlower_ir::{Block, Dominators, Function, Instruction, Opcode};

/// Ends each such variable where the paths join, unless it is stated there.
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

/// Where the code goes on, if `branch` is unconditional and all that its block does.
fn target_of_empty_block(branch: Instruction) -> Option<Instruction> {
    let block = branch.block();
    block.only_successor().filter(|_| first_real(block) == branch).map(first_real)
}

fn first_real(block: Block) -> Instruction {
    let is_real = |i: &Instruction| i.opcode() != Opcode::Phi && !i.is_debug_record();
    block.instructions().find(is_real).expect("a block has a terminator")
}
