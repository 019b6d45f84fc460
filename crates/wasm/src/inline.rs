//! Puts a function's code in the place of a call.

use wasm_encoder::BlockType;

use crate::body::{Body, Construct, Instruction, Label, Op, Plain};
use crate::snippets::zero;
use crate::types::has_zero;

impl Body {
    /// Whether [`Self::push_inlined`] can take it. That knows only the control flow of Wasm's first release.
    pub fn can_be_inlined(&self) -> bool {
        let is_plain = |op: &Op| !op.opens_try() && !matches!(op, Op::TailCall(_) | Op::BrOn(..));
        self.locals.iter().copied().all(has_zero)
            && self.instructions.iter().all(|instruction| is_plain(&instruction.op))
    }

    /// Does what `call` would. To a debugger, all of the code is that call.
    pub fn push_inlined(&mut self, call: &Instruction, callee: &Body, results: BlockType) {
        let locals: Vec<u32> = callee.locals.iter().map(|&ty| self.add_local(ty)).collect();
        let labels: Vec<Label> = (0..callee.label_count()).map(|_| self.add_label()).collect();
        let (local, label) = (|own: u32| locals[own as usize], |own: Label| labels[own.index()]);
        let (start, whole) = (self.instructions.len(), label(Label::FUNCTION));
        for (own, &ty) in callee.locals.iter().enumerate().rev() {
            self.extend((own >= callee.parameters).then(|| zero(ty)));
            self.push(Plain::LocalSet(locals[own]));
        }
        self.push(Op::Open(whole, Construct::Block, results));
        self.instructions[start].origin = call.origin;
        self.extend(callee.instructions.iter().map(|instruction| match instruction.op {
            Op::Open(own, ref construct, ty) => Op::Open(label(own), construct.clone(), ty),
            Op::Else(own) => Op::Else(label(own)),
            Op::End(own) => Op::End(label(own)),
            Op::Br(own) => Op::Br(label(own)),
            Op::BrIf(own) => Op::BrIf(label(own)),
            Op::BrTable(ref cases) => Op::BrTable(cases.iter().copied().map(label).collect()),
            Op::Plain(Plain::Return) => Op::Br(whole),
            Op::Plain(Plain::LocalGet(own)) => Plain::LocalGet(local(own)).into(),
            Op::Plain(Plain::LocalSet(own)) => Plain::LocalSet(local(own)).into(),
            Op::Plain(Plain::LocalTee(own)) => Plain::LocalTee(local(own)).into(),
            ref op => op.clone(),
        }));
    }
}
