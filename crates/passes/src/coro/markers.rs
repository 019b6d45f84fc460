//! Turns markers into ordinary debug records.
//!
//! With a *marker*, a front end says that a value of any type is a source variable from there on. A
//! marker is either a call of `llvm.dbg.coroframe_entry` or LLVM 22's `#dbg_declare_value`.

use super::formula::Formula;
use crate::diagnostic::Refusal;
use wasmlower_ir::debug::{Expression, Kind, Record, Selection};
use wasmlower_ir::{Builder, Call, Function, Instruction, Module, Value};

const MARKER: &str = "llvm.dbg.coroframe_entry";
/// The note on a coroutine that had markers. `finish` describes the variables in its frame by
/// `#dbg_declare`.
const MARKED: &str = "wasmlower.coro.marked";

/// Turns every marker into an ordinary record.
pub(super) fn lower(module: Module, keeps: bool) -> Result<(), Refusal> {
    let marker = module.symbol(MARKER).and_then(Value::as_function);
    let calls: Vec<(Call, Option<Record>)> =
        marker.map(read_calls).transpose()?.unwrap_or_default();
    for (call, record) in calls {
        let place = call.instruction();
        record.inspect(|record| describe(record, place, keeps));
        place.erase();
    }
    marker.inspect(|marker| marker.erase());

    let records = module.definitions().flat_map(|f| f.debug_records(Selection::DeclaredValues));
    for placed in records {
        placed.replace(|record, next| describe(record, next, keeps));
    }
    Ok(())
}

pub(super) fn had_markers(function: Function) -> bool {
    function.note(MARKED).is_some()
}

pub(super) fn forget(function: Function) {
    function.set_note(MARKED, None);
}

/// Each call of `marker`, with the record that it stands for. A call in a function without debug
/// info stands for none.
fn read_calls(marker: Function) -> Result<Vec<(Call, Option<Record>)>, Refusal> {
    let malformed = |cause: &str, place: Option<Instruction>| {
        let remedy = format!(
            "write `call void @{MARKER}(metadata VALUE, metadata VARIABLE, metadata EXPRESSION), !dbg PLACE`"
        );
        Refusal::new(format!("malformed marker: {cause}"), remedy).at(place)
    };
    let is_plain =
        |call: &Call| call.handler().is_none() && call.value().ty() == marker.module().void();
    let mut calls: Vec<Call> = marker.call_sites().filter(is_plain).collect();
    if calls.len() != marker.value().users().len() {
        let place = marker.value().users().into_iter().find_map(Value::as_instruction);
        return Err(malformed("it is used other than by a call that returns nothing", place));
    }
    calls.reverse();
    let read = |call: Call| match call.as_debug_marker() {
        Ok(record) => Ok((call, record)),
        Err(cause) => Err(malformed(cause, Some(call.instruction()))),
    };
    calls.into_iter().map(read).collect()
}

fn describe(record: &Record, next: Instruction, keeps: bool) {
    let function = next.function();
    let is_coroutine = function.is_unsplit_coroutine();
    if is_coroutine {
        function.set_note(MARKED, Some(""));
    }
    let declare = |expression: Expression| {
        Record { kind: Kind::Declare, expression, ..record.clone() }.insert_before(next);
    };
    match record.expression.operands[..] {
        [value] if is_address(value, record, function.module()) => {
            declare(record.expression.clone());
        }
        [value] if keeps && is_coroutine && record.expression.words.is_empty() => {
            let object = function.allocate(value.ty(), "kept").value();
            Builder::before(next).store(value, object);
            declare(Expression { operands: vec![object], words: Vec::new() });
        }
        _ => Formula::of_value(&record.expression).unwrap_or_default().state(record, next),
    }
}

/// Whether a marker's operand is the variable's address, as in a declare, and not its value. That
/// is so for an alloca, and for a pointer whose size differs from the variable's.
fn is_address(value: Value, record: &Record, module: Module) -> bool {
    let pointer = module.pointer();
    value.is_alloca()
        || (value.ty() == pointer
            && record.bits.is_some_and(|bits| bits != 8 * module.size_of(pointer)))
}
