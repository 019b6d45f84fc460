//! The call graph, as far as it can be known.

use std::collections::HashSet;

use wasmlower_ir::{Call, Function, Opcode, Value};

/// A search for the functions behind a pointer gives up after this many values.
const MOST_VALUES: usize = 256;

/// All the functions that `call` may call, or `None` if code that we cannot see may supply the
/// callee.
///
/// A pointer that has been in writable memory may come from a native object file or from the host,
/// and only `!callees` metadata can rule that out. Without the metadata, the search follows only
/// SSA values and constant tables.
pub(crate) fn possible_callees(call: Call) -> Option<Vec<Function>> {
    if let Some(callee) = call.called_function() {
        return Some(vec![callee]);
    }
    let mut pending: Vec<Value> = call.listed_callees().unwrap_or_else(|| vec![call.callee()]);
    let (mut seen, mut callees): (HashSet<Value>, Vec<Function>) = Default::default();
    let mut steps = 0..MOST_VALUES;
    while let Some(value) = pending.pop() {
        steps.next()?;
        if !seen.insert(value) {
            continue;
        }
        match value.as_function() {
            Some(function) => callees.push(function),
            None => pending.extend(sources_of(value)?),
        }
    }
    Some(callees)
}

/// The values that `value` may be equal to or, for a constant aggregate, that it contains. `None`
/// if they are unknown.
fn sources_of(value: Value) -> Option<Vec<Value>> {
    let Some(instruction) = value.as_instruction() else {
        // A table may also hold null, or pointers to constant data such as names. Calling those is
        // undefined, so they add no callee. An integer may be a function's address, so it makes the
        // result unknown.
        let is_data = value.is_null() || value.constant_contents().is_some();
        let parts: Vec<Value> = value.elements().take(MOST_VALUES).collect();
        return if is_data { Some(Vec::new()) } else { (!parts.is_empty()).then_some(parts) };
    };
    match instruction.opcode() {
        Opcode::Phi => Some(value.operands().take(MOST_VALUES).collect()),
        Opcode::Select => Some(value.operands().skip(1).collect()),
        Opcode::Load => Some(vec![instruction.operand(0).underlying_object().constant_contents()?]),
        _ => None,
    }
}

/// `functions`, and all their direct and transitive callers.
pub(crate) fn with_callers(functions: Vec<Function>) -> HashSet<Function> {
    with_callers_except(functions, |_| false)
}

/// Like [`with_callers`], but neither includes nor passes through a function that `is_barrier`.
pub(crate) fn with_callers_except(
    mut functions: Vec<Function>,
    is_barrier: impl Fn(Function) -> bool,
) -> HashSet<Function> {
    let mut found: HashSet<Function> = HashSet::new();
    while let Some(function) = functions.pop() {
        if !found.contains(&function) && !is_barrier(function) {
            found.insert(function);
            functions.extend(function.call_sites().map(|call| call.instruction().function()));
        }
    }
    found
}
