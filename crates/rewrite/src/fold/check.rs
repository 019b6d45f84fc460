//! Recognises, in compiled code, the tests of whether an unwind is under way.

use wasmparser::Operator;

use crate::code::Instruction;

/// The branch on a value that an instruction has just pushed.
#[derive(Clone, Copy)]
pub(super) struct Check {
    /// The local that keeps the value.
    pub(super) local: Option<u32>,
    pub(super) depth: u32,
    /// Whether the branch is taken when the value is 0.
    pub(super) is_inverted: bool,
}

impl Check {
    /// `rest` follows that instruction.
    pub(super) fn at(rest: &[Instruction]) -> Option<Self> {
        let mut rest = rest.iter().map(|instruction| &instruction.operator).peekable();
        let local = match rest.next_if(|operator| matches!(operator, Operator::LocalTee { .. })) {
            Some(&Operator::LocalTee { local_index }) => Some(local_index),
            _ => None,
        };
        let is_inverted = rest.next_if_eq(&&Operator::I32Eqz).is_some();
        let &Operator::BrIf { relative_depth } = rest.next()? else { return None };
        Some(Self { local, depth: relative_depth, is_inverted })
    }

    /// How many instructions it has.
    pub(super) fn length(self) -> usize {
        1 + usize::from(self.local.is_some()) + usize::from(self.is_inverted)
    }
}
