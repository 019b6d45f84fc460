//! Finds the reads of `unwinding` that always give 0.
//!
//! It is 0 when a lowered function starts. An unwind is *pending* from a call that may unwind, or from
//! a write of the global, until a check has found it to be 0.

use anyhow::Result;
use wasmparser::Operator;

use super::check::Check;
use crate::calls::Reach;
use crate::code::Instruction;

/// Says for each instruction whether it is such a read.
pub(super) fn find_needless(
    code: &[Instruction],
    unwinding: u32,
    unwinds: &Reach,
) -> Result<Vec<bool>> {
    let hopeful = Walk::over(code, unwinding, unwinds, false)?;
    Ok(if hopeful.repeats_pending { Walk::over(code, unwinding, unwinds, true)? } else { hopeful }
        .is_zero)
}

struct Block {
    is_loop: bool,
    /// Whether some branch to it has an unwind pending.
    is_pending: bool,
}

struct Walk {
    open: Vec<Block>,
    is_zero: Vec<bool>,
    /// Whether an unwind may be pending at the start of some loop's second round.
    repeats_pending: bool,
}

impl Walk {
    fn over(
        code: &[Instruction],
        unwinding: u32,
        unwinds: &Reach,
        distrusts_loops: bool,
    ) -> Result<Self> {
        let function = Block { is_loop: false, is_pending: false };
        let mut walk =
            Self { open: vec![function], is_zero: vec![false; code.len()], repeats_pending: false };
        let (mut at, mut is_pending) = (0, false);
        while let Some(Instruction { operator, .. }) = code.get(at) {
            match *operator {
                Operator::GlobalGet { global_index } if global_index == unwinding => {
                    walk.is_zero[at] = !is_pending;
                    if let Some(check) = Check::at(&code[at + 1..]) {
                        walk.branch(check.depth, is_pending && !check.is_inverted);
                        is_pending &= check.is_inverted;
                        at += check.length();
                    }
                }
                Operator::GlobalSet { global_index } => is_pending |= global_index == unwinding,
                Operator::Block { .. } => {
                    walk.open.push(Block { is_loop: false, is_pending: false });
                }
                Operator::Loop { .. } => {
                    walk.open.push(Block { is_loop: true, is_pending: false });
                    is_pending |= distrusts_loops;
                }
                Operator::End => {
                    is_pending |= walk.open.pop().is_some_and(|b| b.is_pending && !b.is_loop);
                }
                Operator::BrIf { relative_depth } => walk.branch(relative_depth, is_pending),
                Operator::Br { relative_depth } => {
                    walk.branch(relative_depth, std::mem::take(&mut is_pending));
                }
                Operator::BrTable { ref targets } => {
                    for depth in targets.targets().chain([Ok(targets.default())]) {
                        walk.branch(depth?, is_pending);
                    }
                    is_pending = false;
                }
                Operator::Return | Operator::Unreachable => is_pending = false,
                _ => is_pending |= unwinds.has_call(operator),
            }
            at += 1;
        }
        Ok(walk)
    }

    fn branch(&mut self, depth: u32, is_pending: bool) {
        let index = self.open.len() - 1 - depth as usize;
        self.open[index].is_pending |= is_pending;
        self.repeats_pending |= is_pending && self.open[index].is_loop;
    }
}
