//! Basic blocks.

use std::iter::successors;

use crate::bindings::api;
use crate::ffi;
use crate::handle::{Block, Function, Instruction, Value};
use crate::opcode::Opcode;

impl Block {
    pub fn function(self) -> Function {
        Function::new(unsafe { api::LLVMGetBasicBlockParent(self.raw()) }).expect("block is placed")
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        let first = Instruction::new(unsafe { api::LLVMGetFirstInstruction(self.raw()) });
        successors(first, |instruction| instruction.next())
    }

    pub fn phis(self) -> impl Iterator<Item = Instruction> {
        self.instructions().take_while(|instruction| instruction.opcode() == Opcode::Phi)
    }

    /// The `landingpad`, `catchswitch`, `catchpad` or `cleanuppad` that opens this block.
    pub fn pad(self) -> Option<Instruction> {
        let first = self.instructions().find(|first| first.opcode() != Opcode::Phi)?;
        (first.opcode() == Opcode::LandingPad || first.is_funclet_pad()).then_some(first)
    }

    /// The first instruction after the phis and the pad. `None` for a `catchswitch`, whose block
    /// can hold nothing else.
    pub fn first_insertion_point(self) -> Option<Instruction> {
        Instruction::new(unsafe { ffi::first_insertion_point(self.raw().cast()) }.cast())
    }

    pub fn terminator(self) -> Instruction {
        Instruction::new(unsafe { api::LLVMGetBasicBlockTerminator(self.raw()) })
            .expect("block is terminated")
    }

    /// Whether it does nothing but `unreachable`.
    pub fn is_dead_end(self) -> bool {
        let mut steps = self.instructions().filter(|step| !step.is_debug_record());
        steps.next().is_some_and(|first| first.opcode() == Opcode::Unreachable)
    }

    pub fn move_to_end(self) {
        let last = unsafe { api::LLVMGetLastBasicBlock(self.function().raw()) };
        unsafe { api::LLVMMoveBasicBlockAfter(self.raw_mut(), last) }
    }

    pub fn successors(self) -> impl Iterator<Item = Block> {
        let terminator = self.terminator();
        let count = move || unsafe { api::LLVMGetNumSuccessors(terminator.raw()) };
        (0..count()).map(move |index| {
            assert!(index < count(), "the terminator has lost a successor");
            Block::new(unsafe { api::LLVMGetSuccessor(terminator.raw(), index) })
        })
    }

    /// The block's successor, if the block ends in an unconditional branch.
    pub fn only_successor(self) -> Option<Block> {
        let mut successors = self.successors();
        let is_branch = self.terminator().opcode() == Opcode::Br;
        successors.next().filter(|_| is_branch && successors.next().is_none())
    }

    /// One block per incoming edge.
    pub fn predecessors(self) -> Vec<Block> {
        let users = self.value().users().into_iter();
        users.filter_map(Value::as_instruction).map(Instruction::block).collect()
    }

    /// Redirects every edge from this block to `old` so that it leads to `new`. The caller must
    /// update the phis.
    pub fn replace_successor(self, old: Block, new: Block) {
        let terminator = self.terminator();
        for (index, _) in (0..).zip(self.successors()).filter(|&(_, target)| target == old) {
            unsafe { api::LLVMSetSuccessor(terminator.raw_mut(), index, new.raw()) }
        }
    }

    /// Routes the edges from `predecessors` through a new block, which takes over their share of
    /// the phis. This block must not be a pad.
    pub fn split_predecessors(self, predecessors: &[Block], suffix: &str) -> Block {
        assert!(self.pad().is_none() && !predecessors.is_empty());
        self.expect_phi_entries(predecessors[0]);
        for predecessor in predecessors {
            // LLVM rewrites each terminator, so check that there is one.
            let _terminator = predecessor.terminator();
        }
        let raw = Self::raw_list(predecessors);
        Block::new(unsafe { ffi::split_predecessors(self.raw_mut().cast(), &raw, suffix) }.cast())
    }

    /// Panics unless each phi has an entry for `predecessor`. LLVM's utilities assume that without
    /// checking.
    pub(crate) fn expect_phi_entries(self, predecessor: Block) {
        let has_entry = |phi: Instruction| phi.has_incoming_block(predecessor);
        assert!(self.phis().all(has_entry), "a phi has no value for this predecessor");
    }

    pub(crate) fn raw_list(blocks: &[Block]) -> Vec<*mut ffi::BasicBlock> {
        blocks.iter().map(|block| block.raw().cast()).collect()
    }
}
