//! Moving phis to memory, for blocks whose incoming edges are about to change.

use std::collections::HashSet;

use super::values::load_for_use;
use crate::ir::{Block, Builder, Instruction, Opcode, Value};
use crate::passes::ehsjlj::frame::{Frame, Slot};

/// Replaces the phis of `blocks`, which only unwind edges may enter, by slots in `frame`.
///
/// LLVM's `DemotePHIToStack` cannot store in a predecessor that is a `catchswitch`.
pub(crate) fn demote_phis(blocks: &[Block], frame: &mut Frame) {
    let phis = blocks.iter().flat_map(|block| block.phis());
    let slots: Vec<(Instruction, Slot)> = phis.map(|phi| (phi, frame.slot(phi.ty()))).collect();
    for &(phi, slot) in &slots {
        store_incoming(phi, slot);
    }
    // The stores carry the values now, so the phis can let go of each other.
    for &(phi, _) in &slots {
        (0..phi.incoming().count() as u32).for_each(|i| phi.set_operand(i, phi.ty().poison()));
    }
    for (phi, slot) in slots {
        if let Some(first) = phi.block().first_insertion_point() {
            phi.replace_with(slot.load(&Builder::before(first), &phi.value().name()));
            continue;
        }
        for user in phi.value().users().into_iter().filter_map(Value::as_instruction) {
            let operands = (0..).zip(user.value().operands());
            let uses: Vec<u32> =
                operands.filter(|&(_, v)| v == phi.value()).map(|(i, _)| i).collect();
            load_for_use(slot, user, &uses);
        }
        phi.erase();
    }
}

fn store_incoming(phi: Instruction, slot: Slot) {
    let mut pending: Vec<(Value, Block)> = phi.incoming().collect();
    let mut seen: HashSet<Block> = HashSet::new();
    while let Some((value, from)) = pending.pop() {
        if !seen.insert(from) {
            continue;
        }
        if from.terminator().opcode() != Opcode::LLVMCatchSwitch {
            slot.store(&Builder::before(from.terminator()), value);
            continue;
        }
        // Such a block holds only phis, so the store goes one step further back.
        match value.as_instruction().filter(|inner| inner.block() == from) {
            Some(inner) => pending.extend(inner.incoming()),
            None => pending.extend(from.predecessors().into_iter().map(|block| (value, block))),
        }
    }
}
