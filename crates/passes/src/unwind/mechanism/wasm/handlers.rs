//! Supports setjmp inside a C++ `catch` block, by moving the block's body out of its funclet.
//!
//! No branch may enter a funclet, so the dispatch block could not reach such a setjmp. But only the
//! code that selects a catch clause needs the funclet, in order to rethrow if none matches. We
//! insert the `catchret` right after that code, and the body becomes ordinary code.

use std::collections::HashSet;

use super::funclets;
use crate::unwind::libc::Libc;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Opcode, Value};

/// Moves each handler that contains a setjmp out of its funclet. A setjmp in a cleanup, or in a
/// funclet of a shape that clang does not emit, stays where it is.
pub(super) fn free_setjmps(function: Function, libc: &Libc) {
    let mut seen: HashSet<Instruction> = HashSet::new();
    let mut outermost_first: Vec<Instruction> = Vec::new();
    for setjmp in function.calls().filter(|&call| libc.is_setjmp(call)) {
        let start = outermost_first.len();
        let around = funclets::outwards(setjmp.funclet());
        outermost_first.extend(around.take_while(|&pad| seen.insert(pad)));
        outermost_first[start..].reverse();
    }
    for pad in outermost_first {
        if pad.opcode() == Opcode::CatchPad && funclets::scope_around(pad).is_none() {
            leave_early(pad);
        }
    }
}

fn leave_early(pad: Instruction) {
    let is_opening = |instruction: &Instruction| {
        let reads_pad =
            instruction.as_call().is_some_and(|call| call.is_intrinsic("llvm.wasm.get."));
        *instruction == pad || reads_pad
    };
    let last = pad.block().instructions().filter(is_opening).last().expect("the pad is there");
    last.next().expect("a block has a terminator").split_before("handler");
    let Some(choice) = choice(pad) else { return };
    let stays: HashSet<Block> = choice.iter().copied().collect();

    let users = pad.value().users().into_iter().filter_map(Value::as_instruction);
    for user in users.filter(|user| !stays.contains(&user.block())) {
        if let Some(call) = user.as_call() {
            call.leave_funclet();
        } else if user.is_funclet_pad() {
            user.leave_parent_pad();
        } else {
            let target = user.block().successors().next().expect("a `catchret` has a target");
            Builder::replacing_terminator(user.block()).branch(target);
        }
    }
    for block in choice.into_iter().filter(|&block| branches(block)) {
        let mut seen: HashSet<Block> = HashSet::new();
        let bodies: Vec<Block> = block
            .successors()
            .filter(|&next| !stays.contains(&next) && seen.insert(next))
            .collect();
        for body in bodies {
            let exit = body.split_predecessors(&[block], ".chosen");
            Builder::replacing_terminator(exit).catch_return(pad, body);
        }
    }
}

/// The blocks that select a catch clause: that of `pad`, and those that lead to its rethrow. `None`
/// if one on the way to the rethrow does not end in a branch or a switch.
fn choice(pad: Instruction) -> Option<Vec<Block>> {
    let calls = pad.value().users().into_iter().filter_map(Value::as_call);
    let rethrows = calls.filter(|call| call.is_intrinsic("llvm.wasm.rethrow"));
    let mut pending: Vec<Block> = rethrows.map(Call::block).collect();
    let (mut blocks, mut seen) = (vec![pad.block()], HashSet::from([pad.block()]));
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            let predecessors = block.predecessors();
            predecessors.iter().copied().all(branches).then_some(())?;
            pending.extend(predecessors);
            blocks.push(block);
        }
    }
    Some(blocks)
}

fn branches(block: Block) -> bool {
    matches!(block.terminator().opcode(), Opcode::Br | Opcode::Switch)
}
