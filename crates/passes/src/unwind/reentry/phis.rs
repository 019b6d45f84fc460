//! Moving phis to memory, for blocks whose incoming edges are about to change.

use std::collections::HashSet;

use super::values::{Held, load_for_use};
use crate::unwind::frame::{Frame, Slot};
use wasmlower_ir::{Block, Builder, Instruction, Opcode, Value};

/// Replaces the phis of `blocks`, which only unwind edges may enter, by slots in `frame`.
///
/// LLVM's `DemotePHIToStack` cannot store in a predecessor that is a `catchswitch`. Such a block
/// cannot hold a load either, so its own phis are loaded at each use. Those are returned.
pub(in crate::unwind) fn demote_phis(blocks: &[Block], frame: &mut Frame) -> Vec<Held> {
    let phis = blocks.iter().flat_map(|block| block.phis());
    let slots: Vec<(Instruction, Slot)> = phis.map(|phi| (phi, frame.slot(phi.ty()))).collect();
    for &(phi, slot) in &slots {
        store_incoming(phi, slot);
    }
    // The stores carry the values, so clear the phis' operands, which may be other such phis.
    for &(phi, _) in &slots {
        (0..phi.incoming().count() as u32).for_each(|i| phi.set_operand(i, phi.ty().poison()));
    }
    let mut held: Vec<Held> = Vec::new();
    for (phi, slot) in slots {
        if let Some(first) = phi.block().first_insertion_point() {
            phi.replace_with(slot.load(&Builder::before(first), &phi.value().name()));
            continue;
        }
        let mut loads: Vec<Instruction> = Vec::new();
        for (user, operand) in phi.value().uses() {
            // A phi must have one value for all the edges from one block.
            if user.operand(operand) == phi.value() {
                let same = user.operands().filter(|&(_, value)| value == phi.value());
                loads.extend(load_for_use(slot, user, &same.map(|(i, _)| i).collect::<Vec<u32>>()));
            }
        }
        held.push(Held { slot, definition: phi.block(), loads });
        phi.erase();
    }
    held
}

fn store_incoming(phi: Instruction, slot: Slot) {
    let mut pending: Vec<(Value, Block)> = phi.incoming().collect();
    let mut seen: HashSet<Block> = HashSet::new();
    while let Some((value, from)) = pending.pop() {
        if !seen.insert(from) {
            continue;
        }
        if from.terminator().opcode() != Opcode::CatchSwitch {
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
