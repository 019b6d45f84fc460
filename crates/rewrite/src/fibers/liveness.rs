//! Which locals of a function may be read before they are next written.

use std::collections::HashMap;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use wasmparser::Operator;

use crate::code::Instruction;

/// The locals that are live after each of the instructions at `places`, which are in order.
pub(super) fn after(
    code: &[Instruction],
    places: &[usize],
    locals: usize,
) -> Result<Vec<FixedBitSet>> {
    if places.is_empty() {
        return Ok(Vec::new());
    }
    let mut walk = Walk { code, locals, openings: openings(code), loops: HashMap::new() };
    loop {
        if let Some(live) = walk.backwards(places)? {
            return Ok(live);
        }
    }
}

/// The instruction that opens the block of each `end`.
fn openings(code: &[Instruction]) -> HashMap<usize, usize> {
    let (mut open, mut openings): (Vec<usize>, HashMap<usize, usize>) = Default::default();
    for (at, instruction) in code.iter().enumerate() {
        match instruction.operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => open.push(at),
            Operator::End => openings.extend(open.pop().map(|opening| (at, opening))),
            _ => {}
        }
    }
    openings
}

struct Walk<'a> {
    code: &'a [Instruction<'a>],
    locals: usize,
    openings: HashMap<usize, usize>,
    /// What has been found to be live at the start of each loop.
    loops: HashMap<usize, FixedBitSet>,
}

struct Block {
    /// What is live where a branch to it goes.
    at_target: FixedBitSet,
    /// For an `if`, what is live where it goes when its condition is false.
    otherwise: Option<FixedBitSet>,
}

impl Walk<'_> {
    /// `None` if it has learnt more about some loop, and must be repeated.
    fn backwards(&mut self, places: &[usize]) -> Result<Option<Vec<FixedBitSet>>> {
        let nothing = FixedBitSet::with_capacity(self.locals);
        let (mut live, mut is_settled) = (nothing.clone(), true);
        let (mut open, mut found): (Vec<Block>, Vec<FixedBitSet>) = Default::default();
        for (at, instruction) in self.code.iter().enumerate().rev() {
            if places.iter().nth_back(found.len()) == Some(&at) {
                found.push(live.clone());
            }
            let target = |depth: u32| &open[open.len() - 1 - depth as usize].at_target;
            match instruction.operator {
                Operator::LocalGet { local_index } => live.insert(local_index as usize),
                Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                    live.remove(local_index as usize);
                }
                Operator::BrIf { relative_depth } => live.union_with(target(relative_depth)),
                Operator::Br { relative_depth } => live.clone_from(target(relative_depth)),
                Operator::BrTable { ref targets } => {
                    live.clone_from(target(targets.default()));
                    for depth in targets.targets() {
                        live.union_with(target(depth?));
                    }
                }
                Operator::Return | Operator::Unreachable => live.clear(),
                Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. } => live.clear(),
                Operator::End => {
                    let is_loop = |opening: &&usize| {
                        matches!(self.code[**opening].operator, Operator::Loop { .. })
                    };
                    let at_target = match self.openings.get(&at).filter(is_loop) {
                        Some(opening) => self.loops.get(opening).unwrap_or(&nothing),
                        None => &live,
                    };
                    open.push(Block { at_target: at_target.clone(), otherwise: None });
                }
                Operator::Else => {
                    let block = open.last_mut().expect("it is in an `if`");
                    block.otherwise = Some(std::mem::replace(&mut live, block.at_target.clone()));
                }
                Operator::Block { .. } => _ = open.pop(),
                Operator::If { .. } => {
                    let block = open.pop().expect("it has an end");
                    live.union_with(&block.otherwise.unwrap_or(block.at_target));
                }
                Operator::Loop { .. } => {
                    is_settled &= open.pop().expect("it has an end").at_target == live;
                    self.loops.insert(at, live.clone());
                }
                _ => {}
            }
        }
        found.reverse();
        Ok(is_settled.then_some(found))
    }
}
