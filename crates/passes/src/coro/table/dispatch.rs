//! How a resume function finds its suspend: by a switch on the *index*, a field of the frame.

use std::collections::HashSet;
use std::iter::successors;

use crate::coro::shielded;
use wasmlower_ir::{Block, Function, Instruction, Opcode, TypeKind, Value};

pub(super) struct Dispatch {
    /// Where the index is in the frame. It has no bits if there is only one suspend.
    pub(super) offset: i64,
    pub(super) bits: u32,
    /// Each value of the index, with the mark that followed its suspend.
    pub(super) cases: Vec<(u64, Instruction)>,
}

impl Dispatch {
    /// `None` if the function is no longer as the splitter made it.
    pub(super) fn of(resume: Function, frame: Value) -> Option<Self> {
        if let Some(mark) = first_mark(resume.entry()) {
            return Some(Self { offset: 0, bits: 0, cases: vec![(0, mark)] });
        }
        let last = straight_line(resume.entry()).last()?;
        let switch = Some(last.terminator()).filter(|end| end.opcode() == Opcode::Switch)?;
        let index = switch.operand(0).as_instruction().filter(|load| load.is_plain_load())?;
        let (base, offset) = index.operand(0).base_and_offset(resume.module());
        let TypeKind::Integer { bits } = index.ty().kind() else { return None };
        let case = |(index, target): (Value, Block)| index.as_number().zip(first_mark(target));
        let cases = switch.cases().into_iter().filter_map(case).collect();
        (base == frame).then_some(Self { offset, bits, cases })
    }
}

fn first_mark(start: Block) -> Option<Instruction> {
    let mut following = straight_line(start).flat_map(Block::instructions);
    following.find(|&instruction| shielded::suspend_marked_by(instruction).is_some())
}

/// `start`, and the blocks that follow it without a choice.
fn straight_line(start: Block) -> impl Iterator<Item = Block> {
    let mut seen: HashSet<Block> = HashSet::new();
    successors(Some(start), |block| block.only_successor())
        .take_while(move |&block| seen.insert(block))
}
