//! Finds calls in tail position, which need no check. The code between such a call and the return
//! is harmless during an unwind, and the caller's own check follows.

use std::collections::HashMap;
use std::iter::successors;

use wasmlower_ir::{Block, Call, Instruction, Opcode};

/// For each block seen so far, whether it does nothing but lead to a return.
#[derive(Default)]
pub(super) struct Tails(HashMap<Block, bool>);

impl Tails {
    pub(super) fn only_returns_after(&mut self, call: Call) -> bool {
        let mut end = first_that_matters_after(call);
        let mut path: Vec<Block> = Vec::new();
        let returns = loop {
            let Some(next) = target_of_jump(end) else {
                break end.opcode() == Opcode::Ret;
            };
            if let Some(&known) = self.0.get(&next) {
                break known;
            }
            // A path that comes back to this block is an endless loop, for which `false` is right.
            self.0.insert(next, false);
            path.push(next);
            end = first_that_matters(next.instructions());
        };
        self.0.extend(path.into_iter().map(|block| (block, returns)));
        returns
    }
}

/// The block that always follows `call`, if nothing on the way has an effect.
pub(super) fn jump_after(call: Call) -> Option<Block> {
    target_of_jump(first_that_matters_after(call))
}

/// The target of `end`, if it is an unconditional branch. During an unwind the call's result is
/// meaningless, so no branch may depend on it.
fn target_of_jump(end: Instruction) -> Option<Block> {
    let is_jump = end.opcode() == Opcode::Br && end.block().successors().count() == 1;
    end.block().successors().next().filter(|_| is_jump)
}

fn first_that_matters_after(call: Call) -> Instruction {
    first_that_matters(successors(call.instruction().next(), |instruction| instruction.next()))
}

fn first_that_matters(mut rest: impl Iterator<Item = Instruction>) -> Instruction {
    rest.find(|&instruction| !is_harmless(instruction)).expect("a block has a terminator")
}

/// Whether it has no effect and cannot trap, whatever its operands are.
fn is_harmless(instruction: Instruction) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Phi | Select | ICmp | FCmp | GetElementPtr | Freeze => true,
        Add | Sub | Mul | And | Or | Xor => true,
        Shl | LShr | AShr | ExtractValue | InsertValue => true,
        Trunc | ZExt | SExt | PtrToInt | IntToPtr | BitCast => true,
        Call => {
            instruction.is_debug_record()
                || instruction.as_call().is_some_and(|call| call.is_intrinsic("llvm.lifetime.end"))
        }
        _ => false,
    }
}
