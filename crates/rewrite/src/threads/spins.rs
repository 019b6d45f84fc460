//! Finds the loops that spin on a `volatile`. They have no atomic instruction, and so need a poll of their own.
//!
//! Such a loop reads the same places in each round and changes nothing in memory, which no optimiser leaves
//! otherwise.

use std::collections::HashSet;

use wasmlower_wasm::{Body, Instruction, Label, Op, Plain};

/// A spin on a `volatile` has at most so many instructions.
const LONGEST_SPIN: usize = 64;

pub(super) fn find(body: &Body) -> HashSet<Label> {
    let (mut spins, mut loops): (HashSet<Label>, Vec<(Label, usize)>) = Default::default();
    for (at, instruction) in body.instructions.iter().enumerate() {
        match instruction.op {
            Op::Open(label, ..) if instruction.op.opens_loop() => loops.push((label, at)),
            Op::End(label) => {
                let ended = loops.pop_if(|(innermost, _)| *innermost == label);
                let code = ended.map(|(_, opening)| &body.instructions[opening..at]);
                spins.extend(code.is_some_and(only_watches).then_some(label));
            }
            _ => {}
        }
    }
    spins
}

/// `code` begins with the loop's opening.
fn only_watches(code: &[Instruction]) -> bool {
    use Plain::*;
    if code.len() > LONGEST_SPIN {
        return false;
    }
    let is_written = |local: u32| {
        code.iter()
            .any(|each| matches!(each.op, Op::Plain(LocalSet(l) | LocalTee(l)) if l == local))
    };
    // Unoptimised code passes each address through a local, but carries none into the next round.
    let mut fresh: HashSet<u32> = HashSet::new();
    let carries_values = code.iter().any(|each| match each.op {
        Op::Plain(LocalSet(local) | LocalTee(local)) => {
            fresh.insert(local);
            false
        }
        Op::Plain(LocalGet(local)) => !fresh.contains(&local) && is_written(local),
        _ => false,
    });
    let mut has_load = false;
    let mut is_idle = |address: &Op, op: &Op| match op {
        Op::Plain(
            I32Load(_) | I32Load8S(_) | I32Load8U(_) | I32Load16S(_) | I32Load16U(_) | I64Load(_)
            | I64Load8S(_) | I64Load8U(_) | I64Load16S(_) | I64Load16U(_) | I64Load32S(_)
            | I64Load32U(_) | F32Load(_) | F64Load(_) | V128Load(_),
        ) => {
            has_load = true;
            match *address {
                _ if !carries_values => true,
                Op::Plain(LocalGet(local)) => !is_written(local),
                _ => matches!(address, Op::Plain(I32Const(_))),
            }
        }
        Op::Plain(
            I32Store(_) | I32Store8(_) | I32Store16(_) | I64Store(_) | I64Store8(_) | I64Store16(_)
            | I64Store32(_) | F32Store(_) | F64Store(_) | V128Store(_),
        )
        | Op::Call(_) => false,
        _ => true,
    };
    code.windows(2).all(|pair| is_idle(&pair[0].op, &pair[1].op)) && has_load
}
