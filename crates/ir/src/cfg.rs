//! LLVM's dominator tree and loop forest. Each describes the function as it was when computed.

use std::collections::HashMap;

use cxx::UniquePtr;

use crate::bindings::non_null;
use crate::ffi;
use crate::handle::{Block, Function, Instruction, Value};

/// The blocks that an analysis was computed on. LLVM's results hold bare pointers, and a new handle
/// made from one would pass for live even if its block had been erased since.
struct Subject {
    function: Function,
    /// Empty without debug assertions, where handles are not checked.
    blocks: HashMap<*mut ffi::BasicBlock, Block>,
}

impl Subject {
    fn of(function: Function) -> Self {
        let blocks = cfg!(debug_assertions).then(|| function.blocks()).into_iter().flatten();
        Self { function, blocks: blocks.map(|block| (block.raw().cast(), block)).collect() }
    }

    fn block(&self, raw: *mut ffi::BasicBlock) -> Option<Block> {
        non_null(raw)
            .map(|raw| self.blocks.get(&raw).copied().unwrap_or_else(|| Block::new(raw.cast())))
    }

    fn expect_own(&self, block: Block) {
        assert!(block.function() == self.function, "this block is in another function");
    }
}

pub struct Dominators {
    tree: UniquePtr<ffi::DominatorTree>,
    subject: Subject,
}

impl Dominators {
    pub fn of(function: Function) -> Self {
        let tree = unsafe { ffi::compute_dominators(function.expect_body().cast()) };
        Self { tree, subject: Subject::of(function) }
    }

    /// Whether the address of `object` may have escaped by the time that `place` runs.
    pub fn may_be_captured_before(&self, object: Value, place: Instruction) -> bool {
        self.subject.expect_own(place.block());
        assert!(object.is_alloca());
        unsafe { ffi::may_be_captured_before(&self.tree, object.raw().cast(), place.raw().cast()) }
    }

    /// Whether `definition` has run on every path to `place`.
    pub fn dominates(&self, definition: Instruction, place: Instruction) -> bool {
        self.subject.expect_own(definition.block());
        self.subject.expect_own(place.block());
        unsafe { ffi::dominates(&self.tree, definition.raw().cast(), place.raw().cast()) }
    }

    /// The immediate dominator of `block`.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.subject.expect_own(block);
        self.subject.block(unsafe { ffi::immediate_dominator(&self.tree, block.raw().cast()) })
    }

    /// Whether the operand is defined on every path to this use of it.
    pub fn is_available(&self, user: Instruction, operand: u32) -> bool {
        self.subject.expect_own(user.block());
        user.operand(operand).as_instruction().is_none()
            || unsafe { ffi::dominates_operand(&self.tree, user.raw().cast(), operand) }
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

    /// The instructions of whose result the program uses some bits, but not all.
    pub fn partly_used_integers(self) -> Vec<Instruction> {
        let found = unsafe { ffi::partly_used_integers(self.expect_body().cast()) };
        found.iter().filter_map(|raw| Instruction::new(raw.value.cast())).collect()
    }
}

/// Natural loops, each known by its header.
pub struct Loops {
    forest: UniquePtr<ffi::LoopInfo>,
    subject: Subject,
}

impl Loops {
    pub fn of(function: Function) -> Self {
        let Dominators { tree, subject } = Dominators::of(function);
        Self { forest: ffi::compute_loops(&tree), subject }
    }

    /// The headers of the loops around `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        self.subject.expect_own(block);
        let innermost =
            self.subject.block(unsafe { ffi::innermost_header(&self.forest, block.raw().cast()) });
        std::iter::successors(innermost, move |inner| {
            self.subject.block(unsafe { ffi::outer_header(&self.forest, inner.raw().cast()) })
        })
    }
}
