//! How funclets nest, and where each unwinds to.
//!
//! LLVM requires all unwind edges that leave a funclet to agree, so a new one has no choice.

use std::collections::HashMap;
use std::iter::successors;

use crate::ir::{Block, Instruction, Opcode};

/// A `catchpad` or `cleanuppad`. `None` is the function outside all of them.
pub(super) type Scope = Option<Instruction>;

/// The pad that an unwind goes to. `None` is the caller.
pub(super) type Destination = Option<Block>;

/// The scope in which `pad`, of any kind, stands.
pub(super) fn scope_around(pad: Instruction) -> Scope {
    let parent = pad.parent_pad();
    if pad.opcode() == Opcode::LLVMCatchPad { parent?.parent_pad() } else { parent }
}

pub(super) fn scope_of(destination: Destination) -> Scope {
    scope_around(pad_of(destination?))
}

pub(super) fn pad_of(block: Block) -> Instruction {
    block.pad().expect("an unwind edge leads to a pad")
}

pub(super) struct Exits(HashMap<Instruction, Block>);

impl Exits {
    /// `blocks` must hold the whole of each funclet that they have a part of.
    pub(super) fn of(blocks: &[Block]) -> Self {
        let mut exits = HashMap::new();
        for &block in blocks {
            let terminator = block.terminator();
            let Some(destination) = terminator.unwind_destination() else { continue };
            let sources: Vec<Scope> = match terminator.as_call() {
                Some(invoke) => vec![invoke.funclet()],
                None if terminator.opcode() == Opcode::LLVMCleanupRet => {
                    vec![terminator.operand(0).as_instruction()]
                }
                None => handlers(terminator).into_iter().map(Block::pad).collect(),
            };
            let stays_in = scope_of(Some(destination));
            for source in sources {
                for left in outwards(source).take_while(|&scope| Some(scope) != stays_in) {
                    exits.insert(left, destination);
                }
            }
        }
        Self(exits)
    }

    /// Where an unwind out of `scope` must go. One that has no way out yet takes its parent's.
    pub(super) fn from(&self, scope: Scope) -> Destination {
        outwards(scope).find_map(|scope| self.0.get(&scope).copied())
    }
}

pub(super) fn handlers(catch_switch: Instruction) -> Vec<Block> {
    let unwind = catch_switch.unwind_destination();
    catch_switch.block().successors().filter(|&block| Some(block) != unwind).collect()
}

fn outwards(scope: Scope) -> impl Iterator<Item = Instruction> {
    successors(scope, |&pad| scope_around(pad))
}
