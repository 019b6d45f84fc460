//! The blocks by which a suspend comes from a site to the code that saves the frame.
//!
//! Where those paths meet, an engine needs a phi for each saved local, with an operand for each path. So in a
//! wide function, the sites of each stretch of numbers meet first, and differ in few locals.

use wasmlower_wasm::{Body, Construct, Label, Op, Plain};

use super::normalize::WORD;

pub(super) struct Saves {
    /// The frame is saved after this one.
    pub(super) last: Label,
    /// For each stretch. The first has `last`.
    blocks: Vec<Label>,
    stretch: usize,
}

impl Saves {
    pub(super) fn open(body: &mut Body, numbers: usize, stretch: usize) -> Self {
        let open = |_| body.open_typed(Construct::Block, WORD);
        let blocks: Vec<Label> = (0..numbers.div_ceil(stretch)).map(open).collect();
        Self { last: blocks[0], blocks, stretch }
    }

    pub(super) fn block_for(&self, number: u32) -> Label {
        self.blocks[number as usize / self.stretch]
    }

    pub(super) fn close(&self, body: &mut Body) {
        for (index, &block) in self.blocks.iter().enumerate().skip(1).rev() {
            // This changes no number, but keeps wasm-opt from merging the blocks.
            let limit = Plain::I32Const(((index + 1) * self.stretch) as i32);
            body.push(Op::End(block)).extend([limit, Plain::I32RemU]).push(Op::Br(self.last));
        }
        body.push(Op::End(self.last));
    }
}
