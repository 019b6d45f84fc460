//! Basic blocks. inkwell 0.5 cannot make one from a pointer, so this holds the pointer.

use std::iter::successors;

use super::bindings::{LLVMBasicBlockRef, api};
use super::{Function, Instruction, Opcode, Value};
use crate::ffi;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub(crate) fn value(self) -> Value {
        Value(unsafe { api::LLVMBasicBlockAsValue(self.0) })
    }

    pub(crate) fn function(self) -> Function {
        Function::new(unsafe { api::LLVMGetBasicBlockParent(self.0) }).expect("block is placed")
    }

    pub(crate) fn instructions(self) -> impl Iterator<Item = Instruction> {
        let first = Instruction::new(unsafe { api::LLVMGetFirstInstruction(self.0) });
        successors(first, |instruction| instruction.next())
    }

    pub(crate) fn phis(self) -> impl Iterator<Item = Instruction> {
        self.instructions().take_while(|instruction| instruction.opcode() == Opcode::LLVMPHI)
    }

    /// The `landingpad`, `catchswitch`, `catchpad` or `cleanuppad` that opens this block.
    pub(crate) fn pad(self) -> Option<Instruction> {
        let first = self.instructions().find(|first| first.opcode() != Opcode::LLVMPHI)?;
        (first.opcode() == Opcode::LLVMLandingPad || first.is_funclet_pad()).then_some(first)
    }

    /// What follows the phis and the pad. A `catchswitch` leaves room for nothing.
    pub(crate) fn first_insertion_point(self) -> Option<Instruction> {
        Instruction::new(unsafe { ffi::first_insertion_point(self.0.cast()) }.cast())
    }

    pub(crate) fn terminator(self) -> Instruction {
        Instruction::new(unsafe { api::LLVMGetBasicBlockTerminator(self.0) })
            .expect("block is terminated")
    }

    /// Whether it does nothing but `unreachable`.
    pub(crate) fn is_dead_end(self) -> bool {
        let mut steps = self.instructions().filter(|step| !step.is_debug_record());
        steps.next().is_some_and(|first| first.opcode() == Opcode::LLVMUnreachable)
    }

    pub(crate) fn successors(self) -> impl Iterator<Item = Block> {
        let terminator = self.terminator().raw();
        (0..unsafe { api::LLVMGetNumSuccessors(terminator) })
            .map(move |index| Block(unsafe { api::LLVMGetSuccessor(terminator, index) }))
    }

    /// Where it goes on, if it ends in an unconditional branch.
    pub(crate) fn only_successor(self) -> Option<Block> {
        let mut successors = self.successors();
        let is_branch = self.terminator().opcode() == Opcode::LLVMBr;
        successors.next().filter(|_| is_branch && successors.next().is_none())
    }

    /// One block per incoming edge.
    pub(crate) fn predecessors(self) -> Vec<Block> {
        let users = self.value().users().into_iter();
        users.filter_map(Value::as_instruction).map(Instruction::block).collect()
    }

    /// Sends every edge from here to `old` to `new`. Phis are the caller's concern.
    pub(crate) fn replace_successor(self, old: Block, new: Block) {
        let terminator = self.terminator().raw();
        for (index, _) in (0..).zip(self.successors()).filter(|&(_, target)| target == old) {
            unsafe { api::LLVMSetSuccessor(terminator, index, new.0) }
        }
    }

    /// Routes the edges from `predecessors` through a new block, which takes over their share of
    /// the phis. This block must not be a pad.
    pub(crate) fn split_predecessors(self, predecessors: &[Block], suffix: &str) -> Block {
        assert!(self.pad().is_none() && !predecessors.is_empty());
        let raw = Self::raw_list(predecessors);
        Block(unsafe { ffi::split_predecessors(self.0.cast(), &raw, suffix) }.cast())
    }

    pub(super) fn raw_list(blocks: &[Block]) -> Vec<*mut ffi::BasicBlock> {
        blocks.iter().map(|block| block.0.cast()).collect()
    }
}
