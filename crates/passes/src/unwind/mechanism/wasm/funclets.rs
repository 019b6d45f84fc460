//! How funclets nest, and where each unwinds to.
//!
//! LLVM requires all the unwind edges that leave a funclet to have the same destination, so a new
//! edge must use that of the existing ones.

use std::collections::HashMap;
use std::iter::successors;

use wasmlower_ir::{Block, Call, Instruction, Opcode};

/// A `catchpad` or `cleanuppad`. `None` is the function outside all of them.
pub(super) type Scope = Option<Instruction>;

/// The pad that an unwind goes to. `None` is the caller.
pub(super) type Destination = Option<Block>;

/// The funclet that encloses `pad`, which may be a pad of any kind.
pub(super) fn scope_around(pad: Instruction) -> Scope {
    let parent = pad.parent_pad();
    if pad.opcode() == Opcode::CatchPad { parent?.parent_pad() } else { parent }
}

pub(super) fn scope_of(destination: Destination) -> Scope {
    scope_around(pad_of(destination?))
}

pub(super) fn pad_of(block: Block) -> Instruction {
    block.pad().expect("an unwind edge leads to a pad")
}

/// The unwind destination of each funclet that some unwind edge leaves.
pub(super) struct Exits(HashMap<Instruction, Destination>);

impl Exits {
    /// If `blocks` include part of a funclet, they must include all of it.
    pub(super) fn of(blocks: &[Block]) -> Self {
        let mut exits = HashMap::new();
        for &block in blocks {
            let terminator = block.terminator();
            let destination = terminator.unwind_destination();
            let sources: Vec<Scope> = match terminator.opcode() {
                Opcode::Invoke => vec![terminator.as_call().and_then(Call::funclet)],
                Opcode::CleanupRet => vec![terminator.operand(0).as_instruction()],
                // A `catchswitch` that unwinds to the caller does not constrain the funclets around
                // it.
                Opcode::CatchSwitch if destination.is_some() => {
                    handlers(terminator).into_iter().map(Block::pad).collect()
                }
                _ => continue,
            };
            let stays_in = scope_of(destination);
            for source in sources {
                for left in outwards(source).take_while(|&scope| Some(scope) != stays_in) {
                    exits.insert(left, destination);
                }
            }
        }
        Self(exits)
    }

    pub(super) fn is_left(&self, funclet: Instruction) -> bool {
        self.0.contains_key(&funclet)
    }

    /// Where an unwind out of `scope` must go. A funclet that no edge leaves yet uses the
    /// destination of its parent.
    pub(super) fn from(&self, scope: Scope) -> Destination {
        outwards(scope).find_map(|scope| self.0.get(&scope).copied()).flatten()
    }
}

pub(super) fn handlers(catch_switch: Instruction) -> Vec<Block> {
    let unwind = catch_switch.unwind_destination();
    catch_switch.block().successors().filter(|&block| Some(block) != unwind).collect()
}

/// `scope` and the funclets around it.
pub(super) fn outwards(scope: Scope) -> impl Iterator<Item = Instruction> {
    successors(scope, |&pad| scope_around(pad))
}
