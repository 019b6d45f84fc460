//! Finds the integers that may differ from their variables in the bits that the program does not use.
//!
//! If the program only ever narrows `int n = -17` to a byte, the optimiser is free to compute 239
//! instead. It changes the instructions in place, and the debug records go on naming them.

use std::collections::HashSet;

use once_cell::unsync::Lazy;

use crate::coro::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed};
use wasmlower_ir::{Function, Instruction, Opcode, TypeKind, Value};

/// The values whose unused bits the optimiser may change, or may have changed.
pub(in crate::coro) fn unreliable_values(coroutine: Function) -> HashSet<Value> {
    let partly_used: HashSet<Instruction> = coroutine.partly_used_integers().into_iter().collect();
    let mut pending: Vec<Instruction> = partly_used.iter().copied().filter(computes).collect();
    let mut found: HashSet<Value> = HashSet::new();
    while let Some(instruction) = pending.pop() {
        if found.insert(instruction.value()) {
            let users = instruction.value().each_user().filter_map(Value::as_instruction);
            pending.extend(users.filter(|user| partly_used.contains(user) && passes_on(user)));
        }
    }
    found
}

/// Marks a variable as unavailable where one of `records` gives it such a value. This cannot wait for
/// the splitter, as the optimiser may by then have moved the record to an operand.
pub(super) fn hide(coroutine: Function, records: Vec<Placed>) {
    let is_candidate = |value: &Value| {
        matches!(value.ty().kind(), TypeKind::Integer { bits: 2.. })
            && value.as_instruction().is_some_and(|i| computes(&i) || passes_on(&i))
    };
    let unreliable = Lazy::new(|| unreliable_values(coroutine));
    for placed in records.into_iter().filter(|placed| placed.record.kind == Kind::Value) {
        let mut candidates = placed.record.expression.operands.iter().filter(|v| is_candidate(v));
        if candidates.any(|value| unreliable.contains(value)) {
            placed.replace(|record, next| Formula::default().state(record, next));
        }
    }
}

/// Whether the optimiser may rewrite it, or may have made it out of something else. A `zext` may
/// have been a `sext`.
fn computes(instruction: &Instruction) -> bool {
    match instruction.as_call() {
        Some(call) => call.is_intrinsic(""),
        None => {
            !passes_on(instruction)
                && !matches!(instruction.opcode(), Opcode::Load | Opcode::ExtractValue)
        }
    }
}

/// Whether it is as reliable as its operands.
fn passes_on(instruction: &Instruction) -> bool {
    matches!(instruction.opcode(), Opcode::Phi | Opcode::Trunc | Opcode::SExt | Opcode::Freeze)
}
