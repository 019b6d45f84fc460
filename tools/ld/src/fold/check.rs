//! Recognises a check in compiled code.

use wasmparser::Operator;

use crate::code::Instruction;

/// A test of `unwinding` and the branch on it.
#[derive(Clone, Copy)]
pub(super) struct Check {
    pub(super) depth: u32,
    /// Whether the branch is taken when nothing is unwinding.
    pub(super) is_inverted: bool,
}

impl Check {
    /// `rest` follows a read of the global.
    pub(super) fn at(rest: &[Instruction]) -> Option<Self> {
        let is_inverted = rest.first()?.operator == Operator::I32Eqz;
        let Operator::BrIf { relative_depth } = rest.get(usize::from(is_inverted))?.operator else {
            return None;
        };
        Some(Self { depth: relative_depth, is_inverted })
    }

    /// How many instructions follow the read.
    pub(super) fn length(self) -> usize {
        1 + usize::from(self.is_inverted)
    }
}
