//! Follows a function's control flow, to find where an unwind may be under way.
//!
//! The flag is 0 when the function starts. An unwind is *pending* from a call that may unwind, or from a
//! write of the flag, until a check has found it to be 0 or a handler has taken it.

use wasmlower_wasm::{BasicBlock, Body, Callee, Flow, Instruction, Op, Outline, Plain, Reach};

use super::protocol::Protocol;
use crate::checks::check::Check;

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

/// Where paths join, the greatest holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Unreachable,
    Clear,
    Pending,
}

struct Analysis<'a> {
    code: &'a [Instruction],
    protocol: &'a Protocol,
    unwinds: &'a Reach,
    values: Vec<Known>,
}

/// `unwinds` has the calls that may return with an unwind pending.
pub(super) fn find(body: &Body, protocol: &Protocol, unwinds: &Reach) -> Findings {
    let (flow, code) = (Flow::of(body, &Outline::of(body)), &body.instructions[..]);
    let mut analysis =
        Analysis { code, protocol, unwinds, values: vec![Known::Nothing; code.len()] };
    let mut states: Vec<State> = vec![State::Unreachable; flow.blocks.len()];
    states[0] = State::Clear;
    let mut changed: Vec<usize> = vec![0];
    while let Some(index) = changed.pop() {
        let block = &flow.blocks[index];
        let (on_branch, on_next) = analysis.run(block, states[index]);
        let branches = block.branches.iter().map(|&target| (target, on_branch));
        for (successor, state) in branches.chain(block.next.map(|next| (next, on_next))) {
            if state > states[successor] {
                states[successor] = state;
                changed.push(successor);
            }
        }
    }
    Findings { values: analysis.values, may_unwind: states[flow.exit()] == State::Pending }
}

impl Analysis<'_> {
    /// Returns the states in which the block branches, and in which it goes on to the next.
    fn run(&mut self, block: &BasicBlock, mut state: State) -> (State, State) {
        use State::{Clear, Pending, Unreachable};
        for at in block.instructions.clone() {
            // For a value that tells of the state, what holds if it is 0 and if it is not.
            let told = match self.code[at].op {
                Op::Plain(Plain::GlobalGet(global)) if global == self.protocol.flag => {
                    Some((Clear, if state == Pending { Pending } else { Unreachable }))
                }
                Op::Plain(Plain::GlobalSet(global)) if global == self.protocol.flag => {
                    let clears = matches!(self.code[at - 1].op, Op::Plain(Plain::I32Const(0)));
                    state = if clears { Clear } else { Pending };
                    None
                }
                Op::Call(Callee::Direct(callee))
                    if Some(callee) == self.protocol.always_catches =>
                {
                    Some((Unreachable, Clear))
                }
                Op::Call(Callee::Direct(callee)) if self.protocol.may_catch.contains(&callee) => {
                    Some((Pending, Clear))
                }
                Op::Call(callee) | Op::TailCall(callee) if self.unwinds.has_callee(callee) => {
                    state = Pending;
                    None
                }
                _ => None,
            };
            let Some((if_zero, otherwise)) = told else { continue };
            self.values[at] = match (if_zero, otherwise) {
                (Unreachable, _) => Known::NotZero,
                (_, Unreachable) => Known::Zero,
                _ => Known::Nothing,
            };
            match Check::at(&self.code[at + 1..block.instructions.end]) {
                Some(check) if check.is_inverted => return (if_zero, otherwise),
                Some(_) => return (otherwise, if_zero),
                None => state = if_zero.max(otherwise),
            }
        }
        (state, state)
    }
}
