//! Which funclet a block runs in. A new call in a funclet needs a `funclet` operand bundle, or the
//! backend deletes the call.

use std::collections::HashMap;

use wasmlower_ir::{Block, Function, Instruction, Opcode};

/// The `catchpad` or `cleanuppad` of each block that has one.
pub(crate) fn of_blocks(function: Function) -> HashMap<Block, Instruction> {
    let is_funclet =
        |pad: &Instruction| matches!(pad.opcode(), Opcode::CatchPad | Opcode::CleanupPad);
    let pads = function.pads().filter(is_funclet);
    let mut pending: Vec<(Block, Instruction)> = pads.map(|pad| (pad.block(), pad)).collect();
    let mut funclets: HashMap<Block, Instruction> = HashMap::new();
    while let Some((block, funclet)) = pending.pop() {
        if funclets.insert(block, funclet).is_some() {
            continue;
        }
        let after = match block.terminator().opcode() {
            Opcode::CatchRet => funclet.parent_pad().and_then(Instruction::parent_pad),
            _ => Some(funclet),
        };
        let successors = block.successors().filter(|next| next.pad().is_none());
        pending.extend(successors.filter_map(|next| Some((next, after?))));
    }
    funclets
}
