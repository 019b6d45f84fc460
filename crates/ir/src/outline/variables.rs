//! Keeping source variables visible on both sides of an outlining.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::debug::{Expression, Kind, Placed, Record, Selection, Variable, op};
use crate::handle::{Block, Function, Instruction};

/// For each variable that has one location throughout the function, repeats its record at the start
/// of `region`. The extractor keeps such a record if the record's operands become arguments.
pub(super) fn share(region: &[Block]) {
    let function = region[0].function();
    let inside: HashSet<Block> = region.iter().copied().collect();
    let is_outside = |i: Instruction| !inside.contains(&i.block());
    let mut erased: Vec<Placed> = Vec::new();
    let mut by_variable: IndexMap<Variable, Vec<Placed>> = IndexMap::new();
    for placed in function.debug_records(Selection::All) {
        by_variable.entry(placed.record.variable).or_default().push(placed);
    }
    for records in by_variable.into_values() {
        let Some(storage) = only_place(&records) else { continue };
        if !storage.expression.operands.iter().filter_map(|v| v.as_instruction()).all(is_outside) {
            continue;
        }
        let (outer, inner): (Vec<Placed>, Vec<Placed>) =
            records.into_iter().partition(|placed| is_outside(placed.position()));
        let start = region[0].first_insertion_point().expect("a region starts with no pad");
        if storage.kind == Kind::Declare {
            let object =
                storage.expression.operands[0].as_instruction().filter(|i| i.is_static_alloca());
            if let Some(next) = object.and_then(Instruction::next).filter(|_| outer.is_empty()) {
                storage.insert_before(next);
            }
            as_seen_through_pointer(storage, function).insert_before(start);
            erased.extend(inner);
        } else if inner.is_empty() {
            storage.insert_before(start);
        }
    }
    erased.into_iter().for_each(Placed::erase);
}

/// Erases the records in the entry block of `outlined`. From LLVM 21, the extractor copies there
/// each record that uses an input, whether or not it still holds, and describes a variable in
/// memory as if its address were its value.
pub(super) fn drop_guesses(outlined: Function) {
    let records = outlined.debug_records(Selection::All).into_iter();
    records.filter(|placed| placed.position().block() == outlined.entry()).for_each(Placed::erase);
}

/// A record that holds wherever the variable exists.
fn only_place(records: &[Placed]) -> Option<Record> {
    let first = &records[0].record;
    let has_one_object = |placed: &Placed| placed.record.memory.operands == first.memory.operands;
    let storage = match (first.kind, records.len()) {
        (Kind::Value | Kind::Declare, 1) => first.clone(),
        (Kind::Assign, _) if first.fragment.is_none() && records.iter().all(has_one_object) => {
            Record { kind: Kind::Declare, expression: first.memory.clone(), ..first.clone() }
        }
        _ => return None,
    };
    (!storage.expression.operands.is_empty()).then_some(storage)
}

/// In optimised code the backend drops a `Declare` of anything but an `alloca`.
fn as_seen_through_pointer(storage: Record, function: Function) -> Record {
    if function.has_flag("optnone") {
        return storage;
    }
    let words = [&storage.expression.words[..], &[op::DEREF]].concat();
    let expression = Expression { words, ..storage.expression.clone() };
    Record { kind: Kind::Value, expression, ..storage }
}
