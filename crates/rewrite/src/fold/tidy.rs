//! Writes a function again, without the checks whose outcome is sure.
//!
//! An object leaves five bytes for each index. In the instructions that we added, the padding goes too.

use anyhow::Result;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{Encode, InstructionSink};
use wasmparser::Operator;

use super::check::Check;
use super::pending::Known;
use crate::code::{Code, Instruction};

/// A block or a loop, by its place in [`Tidy::labels`]. The function's own is 0.
type LabelId = usize;

enum Item<'a> {
    Kept(&'a Instruction<'a>),
    Open(LabelId, &'a [u8]),
    End,
    Br(LabelId),
    /// What is left of a check that always branches.
    Skip(LabelId),
    BrIf(LabelId),
    /// The default comes last.
    BrTable(Vec<LabelId>),
    Zero,
    Drop,
    Set(u32),
    Tee(u32),
}

#[derive(Default)]
struct Label {
    is_loop: bool,
    branches: usize,
    /// Whether it was left out, because nothing branches to it.
    is_dropped: bool,
}

struct Tidy<'a> {
    items: Vec<Item<'a>>,
    labels: Vec<Label>,
    open: Vec<LabelId>,
    is_reachable: bool,
}

pub(super) fn rewrite(
    code: &Code,
    values: &[Known],
    unpads: &dyn Fn(&Instruction) -> bool,
) -> Result<Vec<u8>> {
    let mut tidy = Tidy {
        items: Vec::new(),
        labels: vec![Label::default()],
        open: vec![0],
        is_reachable: true,
    };
    let mut at = 0;
    while let Some(instruction) = code.instructions.get(at) {
        let value = if tidy.is_reachable { values[at] } else { Known::Nothing };
        at += 1;
        match value {
            Known::Zero => tidy.items.push(Item::Zero),
            _ => tidy.add(instruction)?,
        }
        if value != Known::Nothing
            && let Some(check) = Check::at(&code.instructions[at..])
        {
            tidy.decide(check, value == Known::Zero);
            at += check.length();
        }
    }
    tidy.encode(code.locals, unpads)
}

impl<'a> Tidy<'a> {
    fn add(&mut self, instruction: &'a Instruction<'a>) -> Result<()> {
        match instruction.operator {
            Operator::Block { .. } | Operator::Loop { .. } => {
                let is_loop = matches!(instruction.operator, Operator::Loop { .. });
                self.open.push(self.labels.len());
                if self.is_reachable {
                    self.items.push(Item::Open(self.labels.len(), instruction.bytes));
                }
                self.labels.push(Label { is_loop, ..Label::default() });
            }
            Operator::End => self.close(),
            _ if !self.is_reachable => {}
            Operator::Br { relative_depth } => self.jump(relative_depth, Item::Br),
            Operator::BrIf { relative_depth } => {
                let label = self.target(relative_depth);
                self.items.push(Item::BrIf(label));
            }
            Operator::BrTable { ref targets } => {
                let depths = targets.targets().chain([Ok(targets.default())]);
                let labels = depths.map(|depth| Ok(self.target(depth?))).collect::<Result<_>>()?;
                self.items.push(Item::BrTable(labels));
                self.is_reachable = false;
            }
            Operator::Return | Operator::Unreachable => {
                self.items.push(Item::Kept(instruction));
                self.is_reachable = false;
            }
            Operator::LocalGet { local_index } if self.has_just_set(local_index) => {
                self.items.pop();
                self.items.push(Item::Tee(local_index));
            }
            _ => self.items.push(Item::Kept(instruction)),
        }
        Ok(())
    }

    /// Takes the value off the stack, and branches if `check` would.
    fn decide(&mut self, check: Check, is_zero: bool) {
        match (check.local, self.items.last()) {
            (Some(local), _) => self.items.push(Item::Set(local)),
            (None, Some(Item::Zero)) => _ = self.items.pop(),
            (None, _) => self.items.push(Item::Drop),
        }
        if check.is_inverted == is_zero {
            self.jump(check.depth, Item::Skip);
        }
    }

    fn has_just_set(&self, local_index: u32) -> bool {
        matches!(self.items.last(), Some(Item::Kept(last)) if last.operator == Operator::LocalSet { local_index })
    }

    fn target(&mut self, depth: u32) -> LabelId {
        let label = self.open[self.open.len() - 1 - depth as usize];
        self.labels[label].branches += 1;
        label
    }

    fn jump(&mut self, depth: u32, item: fn(LabelId) -> Item<'a>) {
        let label = self.target(depth);
        self.items.push(item(label));
        self.is_reachable = false;
    }

    fn close(&mut self) {
        let id = self.open.pop().expect("the reader has matched each end");
        let label = &mut self.labels[id];
        // Nothing is left on the stack at a check, so its branch to the next instruction can go. A `br`
        // may have values to discard, if it is from inline assembly.
        if !label.is_loop && matches!(self.items.last(), Some(&Item::Skip(target)) if target == id)
        {
            self.items.pop();
            label.branches -= 1;
            self.is_reachable = true;
        }
        label.is_dropped = label.branches == 0 && id != 0;
        if !label.is_dropped {
            self.items.push(Item::End);
            self.is_reachable = true;
        }
    }

    fn encode(&self, locals: &[u8], unpads: &dyn Fn(&Instruction) -> bool) -> Result<Vec<u8>> {
        let mut bytes: Vec<u8> = locals.into();
        // How many blocks are open, and how many were when each label was opened.
        let (mut open, mut levels): (u32, Vec<u32>) = (0, vec![0; self.labels.len()]);
        for item in &self.items {
            let (depth, mut sink) =
                (|label: LabelId| open - levels[label], InstructionSink::new(&mut bytes));
            match *item {
                Item::Kept(instruction) if unpads(instruction) => {
                    RoundtripReencoder
                        .instruction(instruction.operator.clone())?
                        .encode(&mut bytes);
                }
                Item::Kept(instruction) => bytes.extend(instruction.bytes),
                Item::Open(label, _) if self.labels[label].is_dropped => {}
                Item::Open(label, opening) => {
                    bytes.extend(opening);
                    open += 1;
                    levels[label] = open;
                }
                Item::End => {
                    sink.end();
                    open = open.saturating_sub(1);
                }
                Item::Br(label) | Item::Skip(label) => _ = sink.br(depth(label)),
                Item::BrIf(label) => _ = sink.br_if(depth(label)),
                Item::BrTable(ref labels) => {
                    let (&default, others) = labels.split_last().expect("it has a default");
                    sink.br_table(others.iter().map(|&label| depth(label)), depth(default));
                }
                Item::Zero => _ = sink.i32_const(0),
                Item::Drop => _ = sink.drop(),
                Item::Set(local) => _ = sink.local_set(local),
                Item::Tee(local) => _ = sink.local_tee(local),
            }
        }
        Ok(bytes)
    }
}
