//! Telling the runtime that a function may end an unwind, for as long as it runs.
//!
//! An unwind starts only if some caller may take it, and stops the program when the last of them
//! passes it on. So it never returns from `main`, a constructor or an export, though the pass
//! cannot know which functions the linker will export.

use super::abi::{self, TAKERS};
use crate::analysis::flow::Flow;
use crate::ir::{Block, Builder, Function, Instruction, Opcode};

/// Some of the bits of [`TAKERS`].
#[derive(Clone, Copy)]
pub(super) struct Takes(i64);

impl Takes {
    /// The function must still have its landing pads.
    pub(super) fn of(function: Function, has_setjmp: bool) -> Self {
        let bit = |is_set: bool, bit: i64| if is_set { bit } else { 0 };
        Self(bit(catches(function), abi::TAKES_EXCEPTION) | bit(has_setjmp, abi::TAKES_LONGJMP))
    }

    pub(super) fn is_nothing(self) -> bool {
        self.0 == 0
    }

    /// `leave` is the block at which unwinds leave the function.
    pub(super) fn announce(self, function: Function, leave: Option<Block>) {
        if self.is_nothing() {
            return;
        }
        let builder = Builder::before(function.hoist_allocas());
        let outer = TAKERS.get(&builder);
        TAKERS.set(&builder, builder.or(outer, outer.ty().constant(self.0)));

        for block in function.blocks().filter(|&block| returns(block)) {
            let builder = Builder::before(end_of_activation(block));
            if Some(block) == leave {
                builder.call(abi::PASS_ON.get(function.module()), &[outer]);
            } else {
                TAKERS.set(&builder, outer);
            }
        }
    }
}

/// Whether a pad can do more than clean up or terminate.
fn catches(function: Function) -> bool {
    if function.personality().is_none() {
        return false;
    }
    let handles = |block: Block| {
        let mut callees = block.instructions().filter_map(|i| i.as_call()?.called_function());
        callees.any(|f| matches!(f.name().as_str(), "__cxa_begin_catch" | "__cxa_call_unexpected"))
    };
    let flow = Flow::of(function);
    let after_pads = flow.select(&flow.reachable(function.pads().map(Instruction::block)));
    after_pads.into_iter().any(|block| returns(block) || handles(block))
}

fn returns(block: Block) -> bool {
    block.terminator().opcode() == Opcode::LLVMRet
}

fn end_of_activation(block: Block) -> Instruction {
    let is_tail_call = |i: &Instruction| i.as_call().is_some_and(|call| call.is_must_tail());
    block.instructions().find(is_tail_call).unwrap_or(block.terminator())
}
