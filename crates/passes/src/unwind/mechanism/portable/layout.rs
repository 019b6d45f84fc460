//! Moves the code that throws and the code of the handlers behind the rest of the function.
//!
//! The Wasm backend keeps the order of blocks where it can, and so do engines. It does move a block
//! that ends in `unreachable`, but once lowered, a throw ends in a branch like any other.

use crate::analysis::flow::Flow;
use wasmlower_ir::{Function, Opcode};

/// The function must still have its landing pads.
pub(super) fn move_cold_blocks(function: Function) {
    let flow = Flow::ordinary(function);
    let returning = flow.blocks.iter().filter(|block| block.terminator().opcode() == Opcode::Ret);
    let may_return = flow.graph.reversed().reachable(returning.map(|&block| flow.node(block)));
    let may_run = flow.graph.reachable([Flow::ENTRY]);
    // In a function that never returns, only the handlers are cold.
    let is_hot = |node: usize| may_run[node] && (may_return[node] || !may_return[Flow::ENTRY]);
    for (node, block) in flow.blocks.iter().enumerate() {
        if !is_hot(node) {
            block.move_to_end();
        }
    }
}
