//! Recognises a check in compiled code.

use wasmlower_wasm::{Instruction, Label, Op, Plain};

/// The branch on a value that an instruction has just pushed.
#[derive(Clone, Copy)]
pub(crate) struct Check {
    /// The local that keeps the value.
    pub(crate) local: Option<u32>,
    pub(crate) target: Label,
    /// Whether the branch is taken when the value is 0.
    pub(crate) is_inverted: bool,
}

impl Check {
    /// `rest` follows that instruction.
    pub(crate) fn at(rest: &[Instruction]) -> Option<Self> {
        let mut rest = rest.iter().map(|instruction| &instruction.op).peekable();
        let local = match rest.next_if(|op| matches!(op, Op::Plain(Plain::LocalTee(_)))) {
            Some(&Op::Plain(Plain::LocalTee(local))) => Some(local),
            _ => None,
        };
        let is_inverted = rest.next_if(|op| matches!(op, Op::Plain(Plain::I32Eqz))).is_some();
        let &Op::BrIf(target) = rest.next()? else { return None };
        Some(Self { local, target, is_inverted })
    }

    /// How many instructions it has.
    pub(crate) fn length(self) -> usize {
        1 + usize::from(self.local.is_some()) + usize::from(self.is_inverted)
    }
}
