//! LLVM's dominator tree and loop forest. Each describes the function as it was when computed.

use cxx::UniquePtr;

use crate::bindings::non_null;
use crate::ffi;
use crate::handle::{Block, Function, Instruction};

pub struct Dominators(UniquePtr<ffi::DominatorTree>);

impl Dominators {
    pub fn of(function: Function) -> Self {
        Self(unsafe { ffi::compute_dominators(function.expect_body().cast()) })
    }

    /// Whether `definition` has run on every path to `place`.
    pub fn dominates(&self, definition: Instruction, place: Instruction) -> bool {
        unsafe { ffi::dominates(&self.0, definition.raw().cast(), place.raw().cast()) }
    }

    /// The immediate dominator of `block`.
    pub fn parent(&self, block: Block) -> Option<Block> {
        non_null(unsafe { ffi::immediate_dominator(&self.0, block.raw().cast()) })
            .map(|b| Block::new(b.cast()))
    }

    /// Whether the operand is defined on every path to this use of it.
    pub fn is_available(&self, user: Instruction, operand: u32) -> bool {
        user.operand(operand).as_instruction().is_none()
            || unsafe { ffi::dominates_operand(&self.0, user.raw().cast(), operand) }
    }
}

/// How often LLVM expects a block to run in one call of its function, and to branch to each
/// successor.
pub struct Frequency {
    pub runs: f64,
    pub edges: Vec<f64>,
}

impl Function {
    /// One for each block.
    pub fn frequencies(self) -> Vec<Frequency> {
        let mut all = unsafe { ffi::block_frequencies(self.expect_body().cast()) }.into_iter();
        let of = |block: Block| Frequency {
            runs: all.next().expect("each block has one"),
            edges: all.by_ref().take(block.successors().count()).collect(),
        };
        self.blocks().map(of).collect()
    }
}

/// Natural loops, each known by its header.
pub struct Loops(UniquePtr<ffi::LoopInfo>);

impl Loops {
    pub fn of(function: Function) -> Self {
        Self(ffi::compute_loops(&Dominators::of(function).0))
    }

    /// The headers of the loops around `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        let innermost = non_null(unsafe { ffi::innermost_header(&self.0, block.raw().cast()) });
        let header = |raw: *mut ffi::BasicBlock| Block::new(raw.cast());
        std::iter::successors(innermost.map(header), move |inner| {
            non_null(unsafe { ffi::outer_header(&self.0, inner.raw().cast()) }).map(header)
        })
    }
}
