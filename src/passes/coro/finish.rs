//! Giving the backend plain records.

use std::collections::HashMap;

use super::formula::Formula;
use super::{elision, markers, transit};
use crate::ir::debug::{Expression, Kind, Record, op};
use crate::ir::{Function, Instruction, Value};

/// Tells whether the function had any record in transit.
pub(super) fn run(function: Function) -> bool {
    let (module, had_markers) = (function.module(), markers::had_markers(function));
    let mut is_private: HashMap<Value, bool> = HashMap::new();
    let mut changed = had_markers;
    for placed in transit::records(function) {
        let Some(mut formula) = transit::read_resolved(&placed.record) else { continue };
        // Nothing keeps such memory up to date.
        let is_unreliable = |pointer: Value| {
            let (frame, _) = pointer.base_and_offset(module);
            *is_private.entry(frame).or_insert_with(|| elision::is_private(frame))
        };
        if formula.reads_memory() && formula.values().any(is_unreliable) {
            formula = Formula::default();
        }
        placed.replace(|record, next| {
            match formula
                .as_address(record)
                .filter(|_| had_markers && !record.variable.is_inlined())
            {
                Some(address) => declare(record, address, &formula, next),
                None => formula.state(record, next),
            }
        });
        changed = true;
    }
    markers::forget(function);
    changed
}

fn declare(record: &Record, (frame, offset): (Value, u64), formula: &Formula, next: Instruction) {
    // The optimising x86 backend hoists a declare of a parameter to the entry, and adds its offset
    // after a load too many. There these two records overrule it.
    let function = next.function();
    if frame.as_instruction().is_none() && !function.has_flag("optnone") {
        let first = function.entry().instructions().next().expect("a block has a terminator");
        if first != next {
            Formula::default().state(record, first);
        }
        formula.state(record, next);
    }
    let words = if offset == 0 { Vec::new() } else { vec![op::PLUS_UCONST, offset] };
    let expression = Expression { operands: vec![frame], words };
    Record { kind: Kind::Declare, expression, ..record.clone() }.insert_before(next);
}
