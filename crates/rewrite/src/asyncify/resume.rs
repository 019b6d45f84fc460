//! The function through which a rewind goes from each frame to the next.
//!
//! It stays on the engine's stack until the callee returns. So it makes that call itself if it can, and adds
//! only one small frame for each of the program's.

use wasm_encoder::{BlockType, ValType};
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::{Body, Construct, Label, Module, Op, Plain};

use crate::suspend::results::{GROUP_BITS, Results};

/// With more functions than this, it calls one that chooses among a group of them.
const MOST_CALLED: usize = 1 << 13;

pub(super) struct Resumer<'a> {
    pub(super) results: &'a mut Results,
    /// The global.
    pub(super) state: u32,
    /// Functions. The first returns the number from the next frame, and the second traps.
    pub(super) next_number: u32,
    pub(super) wrong_frame: u32,
}

impl Resumer<'_> {
    /// `entries` has the function of each number. The body is for [`crate::suspend::Steps::resume_callee`].
    pub(super) fn write(mut self, module: &mut Module, entries: &[u32]) -> Body {
        use Plain::*;
        let mut body = Body::new(&[ValType::I32]);
        let (number, result) =
            (body.add_local(ValType::I32), self.results.global(module, (ValType::I32, 0)));
        let is_grouped = entries.len() > MOST_CALLED;
        let cases =
            if is_grouped { entries.len().div_ceil(1 << GROUP_BITS) } else { entries.len() };

        let has_ended = body.open(Construct::Block);
        let has_word = body.open_typed(Construct::Block, BlockType::Result(ValType::I32));
        let mut labels: Vec<Label> = (0..=cases).map(|_| body.open(Construct::Block)).collect();
        labels.reverse();
        body.push(Op::call(self.next_number));
        if is_grouped {
            body.extend([LocalTee(number), I32Const(GROUP_BITS as i32), I32ShrU]);
        }
        body.push(Op::BrTable(labels[..].into()));
        for (case, &label) in labels[..cases].iter().enumerate() {
            body.push(Op::End(label));
            if is_grouped {
                let group = entries.chunks(1 << GROUP_BITS).nth(case).expect("each has a case");
                body.push(LocalGet(number)).push(Op::call(self.results.add_group(module, group)));
                body.push(Op::Br(has_ended));
            } else {
                let returns_word = self.call(module, &mut body, entries[case]);
                body.push(Op::Br(if returns_word { has_word } else { has_ended }));
            }
        }
        body.push(Op::End(labels[cases])).push(Op::call(self.wrong_frame)).push(Unreachable);
        body.push(Op::End(has_word)).push(GlobalSet(result)).push(Op::End(has_ended));
        body.extend([LocalGet(0), GlobalGet(result), GlobalGet(self.state), Select]).end();
        body
    }

    /// Leaves the result on the stack if it is one `i32`, and returns whether it is.
    fn call(&mut self, module: &mut Module, body: &mut Body, function: u32) -> bool {
        let signature = module.signature_of(function);
        body.extend(signature.parameters.iter().copied().map(zero)).push(Op::call(function));
        if signature.results == [ValType::I32] {
            return true;
        }
        body.extend(
            self.results.globals_of(module, function).into_iter().rev().map(Plain::GlobalSet),
        );
        false
    }
}
