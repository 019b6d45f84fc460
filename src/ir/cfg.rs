//! LLVM's dominator tree and loop forest. Each describes the function as it was when computed.

use cxx::UniquePtr;

use super::bindings::non_null;
use super::{Block, Function, Instruction};
use crate::ffi;

pub(crate) struct Dominators(UniquePtr<ffi::DominatorTree>);

impl Dominators {
    pub(crate) fn of(function: Function) -> Self {
        Self(unsafe { ffi::compute_dominators(function.raw().cast()) })
    }

    /// Whether `definition` has run on every path to `place`.
    pub(crate) fn dominates(&self, definition: Instruction, place: Instruction) -> bool {
        unsafe { ffi::dominates(&self.0, definition.raw().cast(), place.raw().cast()) }
    }

    /// The last other block that every path to `block` passes.
    pub(crate) fn parent(&self, block: Block) -> Option<Block> {
        non_null(unsafe { ffi::immediate_dominator(&self.0, block.0.cast()) })
            .map(|b| Block(b.cast()))
    }

    /// Whether the operand is defined on every path to this use of it.
    pub(crate) fn is_available(&self, user: Instruction, operand: u32) -> bool {
        user.operand(operand).as_instruction().is_none()
            || unsafe { ffi::dominates_operand(&self.0, user.raw().cast(), operand) }
    }
}

/// How often LLVM expects a block to run in one activation, and to go to each successor.
pub(crate) struct Frequency {
    pub(crate) runs: f64,
    pub(crate) edges: Vec<f64>,
}

impl Function {
    /// One for each block.
    pub(crate) fn frequencies(self) -> Vec<Frequency> {
        let mut all = unsafe { ffi::block_frequencies(self.raw().cast()) }.into_iter();
        let of = |block: Block| Frequency {
            runs: all.next().expect("each block has one"),
            edges: all.by_ref().take(block.successors().count()).collect(),
        };
        self.blocks().map(of).collect()
    }
}

/// Natural loops, each known by its header.
pub(crate) struct Loops(UniquePtr<ffi::LoopInfo>);

impl Loops {
    pub(crate) fn of(function: Function) -> Self {
        Self(ffi::compute_loops(&Dominators::of(function).0))
    }

    /// The headers of the loops around `block`, innermost first.
    pub(crate) fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        let innermost = non_null(unsafe { ffi::innermost_header(&self.0, block.0.cast()) });
        std::iter::successors(innermost, |&header| {
            non_null(unsafe { ffi::outer_header(&self.0, header) })
        })
        .map(|header| Block(header.cast()))
    }
}
