//! Follows a function's control flow, to find where an unwind may be under way.
//!
//! `unwinding` is 0 when a lowered function starts. An unwind is *pending* from a call that may
//! unwind, or from a write of the global, until a check has found it to be 0 or a handler has taken it.

use std::collections::HashSet;

use anyhow::Result;
use wasmparser::Operator;

use super::check::Check;
use crate::calls::Reach;
use crate::code::Instruction;

/// How the module starts and ends an unwind.
pub(super) struct Unwinding {
    pub(super) global: u32,
    /// The calls that may return with an unwind pending.
    pub(super) callees: Reach,
    pub(super) catch: Option<u32>,
    pub(super) catch_any: Option<u32>,
    pub(super) has_longjmp: bool,
}

impl Unwinding {
    fn may_catch(&self, function: u32) -> bool {
        [self.catch, self.catch_any].contains(&Some(function))
    }

    fn always_catches(&self, function: u32) -> bool {
        self.catch_any == Some(function) && !self.has_longjmp
    }
}

/// What is sure of the value that an instruction pushes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Known {
    Nothing,
    Zero,
    NotZero,
}

pub(super) struct Findings {
    /// For each instruction.
    pub(super) values: Vec<Known>,
    /// Whether the function may return with an unwind pending.
    pub(super) may_unwind: bool,
}

pub(super) fn find(code: &[Instruction], unwinding: &Unwinding) -> Result<Findings> {
    let hopeful = Walk::over(code, unwinding, &|_| false)?;
    if hopeful.tainted_loops.is_empty() {
        return Ok(hopeful.findings);
    }
    let careful = Walk::over(code, unwinding, &|start| hopeful.tainted_loops.contains(&start))?;
    if careful.tainted_loops.is_subset(&hopeful.tainted_loops) {
        return Ok(careful.findings);
    }
    // More rounds could take quadratic time.
    Ok(Walk::over(code, unwinding, &|_| true)?.findings)
}

/// Where paths join, the greatest holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Unreachable,
    Clear,
    Pending,
}

struct Block {
    /// Where it starts, if it is a loop.
    as_loop: Option<usize>,
    /// That of the branches to it.
    state: State,
}

struct Walk {
    state: State,
    /// The function's own is first, and is never closed.
    open: Vec<Block>,
    /// The loops whose second round may start with an unwind pending.
    tainted_loops: HashSet<usize>,
    findings: Findings,
}

impl Walk {
    fn over(
        code: &[Instruction],
        unwinding: &Unwinding,
        is_tainted: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut walk = Self {
            state: State::Clear,
            open: vec![Block { as_loop: None, state: State::Unreachable }],
            tainted_loops: HashSet::new(),
            findings: Findings { values: vec![Known::Nothing; code.len()], may_unwind: false },
        };
        let mut at = 0;
        // The last instruction ends the function's own block.
        while at + 1 < code.len() {
            at += 1 + walk.step(code, at, unwinding, is_tainted)?;
        }
        walk.leave();
        walk.findings.may_unwind = walk.open[0].state == State::Pending;
        Ok(walk)
    }

    /// Returns how many further instructions it has dealt with.
    fn step(
        &mut self,
        code: &[Instruction],
        at: usize,
        unwinding: &Unwinding,
        is_tainted: &dyn Fn(usize) -> bool,
    ) -> Result<usize> {
        let (instruction, rest) = (&code[at], &code[at + 1..]);
        let (state, clear) = (self.state, self.state.min(State::Clear));
        match instruction.operator {
            Operator::GlobalGet { global_index } if global_index == unwinding.global => {
                if state == State::Pending {
                    return Ok(self.test(rest, clear, state));
                }
                self.findings.values[at] = Known::Zero;
                return Ok(self.test(rest, state, State::Unreachable));
            }
            Operator::GlobalSet { global_index } if global_index == unwinding.global => {
                let clears = code[..at].last().is_some_and(|last| last.is_zero());
                self.state = clear;
                self.start_unwind_if(!clears);
            }
            // These return null if they leave the unwind pending.
            Operator::Call { function_index } if unwinding.always_catches(function_index) => {
                self.findings.values[at] = Known::NotZero;
                self.state = clear;
                return Ok(self.test(rest, State::Unreachable, clear));
            }
            Operator::Call { function_index } if unwinding.may_catch(function_index) => {
                self.start_unwind_if(true);
                return Ok(self.test(rest, self.state, clear));
            }
            Operator::Block { .. } => {
                self.open.push(Block { as_loop: None, state: State::Unreachable });
            }
            Operator::Loop { .. } => {
                self.open.push(Block { as_loop: Some(at), state: State::Unreachable });
                self.start_unwind_if(is_tainted(at));
            }
            Operator::End => match self.open.pop().expect("the reader has matched each end") {
                Block { as_loop: None, state: other } => self.state = state.max(other),
                Block { as_loop, state: State::Pending } => self.tainted_loops.extend(as_loop),
                _ => {}
            },
            Operator::BrIf { relative_depth } => self.branch(relative_depth, state),
            Operator::Br { relative_depth } => {
                self.branch(relative_depth, state);
                self.state = State::Unreachable;
            }
            Operator::BrTable { ref targets } => {
                for depth in targets.targets().chain([Ok(targets.default())]) {
                    self.branch(depth?, state);
                }
                self.state = State::Unreachable;
            }
            Operator::Return => self.leave(),
            Operator::Unreachable => self.state = State::Unreachable,
            ref operator => {
                self.start_unwind_if(unwinding.callees.has_call(operator));
                if instruction.is_tail_call() {
                    self.leave();
                }
            }
        }
        Ok(0)
    }

    fn start_unwind_if(&mut self, may_start: bool) {
        if may_start && self.state == State::Clear {
            self.state = State::Pending;
        }
    }

    /// Follows the check that `rest` begins with, if any, and returns its length.
    fn test(&mut self, rest: &[Instruction], if_zero: State, otherwise: State) -> usize {
        let Some(check) = Check::at(rest) else { return 0 };
        let (taken, next) =
            if check.is_inverted { (if_zero, otherwise) } else { (otherwise, if_zero) };
        self.branch(check.depth, taken);
        self.state = next;
        check.length()
    }

    fn branch(&mut self, depth: u32, state: State) {
        let target = self.open.iter_mut().nth_back(depth as usize).expect("the code is valid");
        target.state = target.state.max(state);
    }

    fn leave(&mut self) {
        self.branch(self.open.len() as u32 - 1, self.state);
        self.state = State::Unreachable;
    }
}
